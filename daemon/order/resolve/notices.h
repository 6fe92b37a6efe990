/* What a person should hear about a change that went through. */
#ifndef RESOLVE_NOTICES_H
#define RESOLVE_NOTICES_H

#include "daemon/order/resolve/plan.h"

/* Counts notices of one kind, so that a change of many packs has a bounded number. */
struct tally {
	struct report *report;
	const char *rest; /* follows "and N more " */
	size_t count;
};

/* Counts one; true if it is to be given. */
bool tally_admits(struct tally *tally);
void tally_finish(const struct tally *tally);

/* Gives the notices of a solved plan. Fails if a --with has named no extra. */
bool notices_of_plan(const struct plan *plan, const struct state *result);
/* Notes that a repeat of the request may make the latest notice untrue. */
void notices_doubt_last(struct puzzle *puzzle, struct doubt doubt);

/* What a load has named. It outlasts the puzzle. */
struct named {
	const struct pack *pack;
	bool was_loaded;
	const struct pack *newer; /* than the one that was loaded; or NULL */
};

typedef LIST(struct named) named_list;

struct named named_by(const struct clause *goal);
/* Those about the packs that a load names: nested ones left out, and aliases that others have. */
void notices_of_load(const struct catalog *catalog, const named_list *named,
                     const struct state *result, struct report *report);

#endif
