/* What observers are told. Events are the difference of two snapshots, whatever caused it. */
#ifndef ENGINE_EVENTS_H
#define ENGINE_EVENTS_H

#include "daemon/order/state/snapshot.h"

struct event {
	const char *kind;
	const struct name *name;
	const char *id;
};

typedef LIST(struct event) event_list;

/* Both borrow from the snapshots. */
event_list events_between(struct arena *arena, const struct snapshot *before,
                          const struct snapshot *after);
/* What is there, as if it had just been loaded. */
event_list events_replay(struct arena *arena, const struct snapshot *snapshot);

#endif
