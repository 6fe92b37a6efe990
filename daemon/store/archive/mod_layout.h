/* Where the mods are in what is being installed, for the formats that packd.conf names. */
#ifndef STORE_MOD_LAYOUT_H
#define STORE_MOD_LAYOUT_H

#include "daemon/index/formats/formats.h"
#include "daemon/store/archive/layout.h"

/* The format of a file that is installed as it is, whatever it holds; or NULL. A plain .zip is not
 * such a file, since it may only wrap mods. */
const struct format *mod_format_of_download(unsigned formats, const char *name);
/* The outermost folders that are mods; else the files that are, if the rest is only documents. No
 * packs if there are none, or if an Info or a .pack says that it is something else. */
struct layout mod_layout_of(const struct input *input, unsigned formats, struct arena *arena);
/* The name in the root for a mod that came as `name`. `id` may be NULL. */
const char *mod_file_name(const struct format *format, const char *name, const char *id,
                          struct arena *arena);

#endif
