/* The file name that an installed pack gets. It gives the pack's id unless the Info does, and the
 * prefix of its nested packs in any case. */
#ifndef STORE_NAMING_H
#define STORE_NAMING_H

#include "daemon/index/catalog/catalog.h"

/* Whether it ends as a ZIP, tar or 7z does. */
bool is_archive_name(const char *name);
/* The name for the pack in a file or folder of this name: "x.pk3", "x.tar.gz" and "x (1).zip" give
 * "x.pack". Sets *was_cut if it took off what a download added. */
const char *pack_name_for(const char *name, bool is_folder, bool *was_cut, struct arena *arena);
/* Whether the pack name `name` gives an id that is valid, and not one like "master". */
bool is_telling_name(const char *name, struct arena *arena);
/* What a file of `packs` is named after, before its version. Nested packs take their prefix from
 * the file's name, whatever ID says. So it is the id only if no nested pack depends on it. */
const char *file_stem(const pack_array *packs);

/* A name after the ID in the Info of `packs`, which were scanned as `name`; NULL if `name` should
 * stay. An author who named it *.pack or gave a folder is `deliberate`. */
const char *name_from_id(const pack_array *packs, const char *name, bool deliberate,
                         const struct catalog *catalog, struct arena *arena);
/* Says so if the id that `pack` takes from its name looks like that of a download; or NULL. */
const char *doubt_about_name(const struct pack *pack, bool deliberate,
                             const struct catalog *catalog, struct arena *arena);

/* Whether it is a mod that is one file, such as av.wad. */
bool is_mod_file(const struct pack *pack);
/* The folded suffix of such a mod's `name`; else "". av.wad and av.deh, each read alone, have one
 * id, but are no copies of one pack. */
const char *mod_suffix(const struct pack *pack, const char *name, struct arena *arena);

#endif
