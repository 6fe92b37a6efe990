/* Where the packs are in an archive that is not itself named as one. */
#ifndef STORE_LAYOUT_H
#define STORE_LAYOUT_H

#include "daemon/index/pack/format.h"
#include "daemon/store/archive/input.h"

/* A run of entries that makes one pack. */
struct layout_pack {
	const char *path; /* of its folder, or of the one entry that is a ZIP; "" for the whole */
	const struct input_entry *entries;
	size_t count;
	bool has_own_name; /* it is named after the end of `path`, not after the archive */
	const struct format *format; /* NULL for a .pack */
};

struct layout {
	LIST(struct layout_pack) packs;
	text_list left_out; /* the files beside the packs */
	text_list archives; /* the files of an archive that holds little but other archives */
};

/* Whether the file is a README, a licence or the like. */
bool is_document(const char *path, struct arena *arena);

/* An archive with an Info at its top is one pack. Otherwise its packs are the *.pack entries and
 * the folders with an Info, provided that the rest is documents such as a README, or that each has
 * a full id for a name. Failing that, it is one pack without an Info. */
struct layout layout_of(const struct input *input, struct arena *arena);

#endif
