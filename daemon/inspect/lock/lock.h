/* Making a lock of a load order, and finding the packs that a lock pins. */
#ifndef LOCK_LOCK_H
#define LOCK_LOCK_H

#include "daemon/order/state/list_file.h"

/* Refuses if a member is missing. */
bool lock_make(const struct state *saved, struct list_file *lock, struct report *report);

enum pin_outcome { PIN_FOUND, PIN_MISSING, PIN_VERSION, PIN_CONTENTS, PIN_INVALID };

struct pin {
	enum pin_outcome outcome;
	const struct pack *pack; /* NULL if not found; with PIN_CONTENTS, a copy of that version */
	const char *message;     /* what differs; it does not start with the id */
};

/* One pin for each line of `lock`. Of copies that match, it takes the one in `current`. NULL only
 * if the report has failed. */
const struct pin *lock_pin(const struct catalog *catalog, const struct state *current,
                           const struct list_file *lock, struct report *report);

/* The path of a copy that satisfies `spec` and has this hash, by choice the one in `current`. NULL,
 * with the report failed, if there is none. */
const char *lock_find_copy(const struct catalog *catalog, const struct state *current,
                           const char *spec, const char *sha256, struct report *report);

/* The steps between two states of one catalog, where a copy with other contents counts as another
 * version. False only if the report has failed. */
bool steps_by_contents(const struct state *before, const struct state *after, step_list *steps,
                       struct report *report);

#endif
