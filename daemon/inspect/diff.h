/* What differs between two lists or locks. */
#ifndef INSPECT_DIFF_H
#define INSPECT_DIFF_H

#include "daemon/order/state/list_file.h"
#include "daemon/order/state/snapshot.h"

struct difference {
	const char *change; /* "added", "dropped", "moved", "switched", "name" or "file" */
	const char *name;
	const char *before, *after; /* versions, positions or providers; "" if none */
};

typedef LIST(struct difference) difference_list;

/* A list is resolved from nothing. A lock is taken at its word, so its packs may be gone. A NULL
 * `after` is the saved order, and then a list is resolved as for applying it. */
bool lists_diff(const struct snapshot *snapshot, const struct list_file *before,
                const struct list_file *after, difference_list *differences, struct report *report);

#endif
