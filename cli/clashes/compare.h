/* Whether a hidden file has the same bytes as the one that hides it. */
#ifndef CLASHES_COMPARE_H
#define CLASHES_COMPARE_H

#include "cli/clashes/clashes.h"

struct clash_file {
	const pack_entry *entry; /* NULL for an alias or an asset */
	bool is_executable;
};

/* The copy that the pack `id` has. */
struct clash_file clash_file(const struct clashes *clashes, const char *name, const char *id);
/* Whether they have the same bytes. False too if either has no entry, or cannot be read. */
bool files_are_identical(const pack_view *view, struct clash_file a, struct clash_file b);

#endif
