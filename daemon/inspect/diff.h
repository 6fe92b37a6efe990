/* What differs between two lists or locks. */
#ifndef INSPECT_DIFF_H
#define INSPECT_DIFF_H

#include "daemon/order/state/list_file.h"

struct difference {
	const char *change; /* "added", "dropped", "moved", "switched", "name" or "file" */
	const char *name;
	const char *before, *after; /* versions, positions or providers; "" if none */
};

typedef LIST(struct difference) difference_list;

/* A list is resolved from nothing. A lock is taken at its word, so its packs may be gone. */
bool lists_diff(const struct catalog *catalog, const struct list_file *before,
                const struct list_file *after, difference_list *differences, struct report *report);

#endif
