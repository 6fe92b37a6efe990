/* Where the packs are in an archive that is not itself named as one. */
#ifndef STORE_LAYOUT_H
#define STORE_LAYOUT_H

#include "daemon/store/input_zip.h"

/* A run of entries that makes one pack. */
struct layout_pack {
	const char *path; /* of its folder, or of the one entry that is a ZIP; "" for the whole */
	const struct input_entry *entries;
	size_t count;
	bool wrapped; /* it has a name of its own, the end of `path` */
};

struct layout {
	LIST(struct layout_pack) packs;
	text_list left_out; /* documents beside wrapped packs */
};

/* An archive with an Info, be it inside lone folders, is one pack. One that has nothing but *.pack
 * entries and documents such as a README wraps those. Any other is one pack without an Info. */
struct layout layout_of(const struct input_zip *zip, struct arena *arena);
/* The name for the pack in a file or folder of this name: "x.pk3" and "x.tar.gz" give "x.pack". */
const char *layout_pack_name(const char *name, bool is_folder, struct arena *arena);

#endif
