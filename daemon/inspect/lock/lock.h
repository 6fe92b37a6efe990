/* Making a lock of a load order, and finding the packs that a lock pins. */
#ifndef LOCK_LOCK_H
#define LOCK_LOCK_H

#include "daemon/order/resolve/list_file.h"

/* Refuses if a member is missing. */
bool lock_make(const struct state *state, struct list_file *lock, struct report *report);

enum pin_outcome { PIN_FOUND, PIN_MISSING, PIN_VERSION, PIN_CONTENTS, PIN_INVALID };

struct pin {
	enum pin_outcome outcome;
	const struct pack
		*pack;       /* with PIN_CONTENTS, a copy of that version; else NULL if not found */
	const char *message; /* what differs; it does not start with the id */
};

/* One pin for each line of `lock`. Of copies that match, it takes the one in `current`. NULL only
 * if the report has failed. */
const struct pin *lock_pin(const struct catalog *catalog, const struct state *current,
                           const struct list_file *lock, struct report *report);

#endif
