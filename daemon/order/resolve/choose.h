/* What choose.c and prefer.c share. */
#ifndef RESOLVE_CHOOSE_H
#define RESOLVE_CHOOSE_H

#include "daemon/order/resolve/plan.h"

/* What the walk does next: a clause of `owner`, or at the root a step of the request. */
struct cursor {
	struct candidate *owner;
	size_t clause, root_step;
};

/* What a field held before the walk changed it. */
struct undo {
	void *field;
	size_t size;
	uint64_t value;
};

struct checkpoint {
	struct cursor at;
	size_t undos, visited, skipped, guessed;
};

struct walk {
	struct plan *plan;
	struct formula *formula;
	struct solver *solver;
	struct cursor at;
	LIST(struct undo) undos;
	LIST(struct ranked) ranked; /* working memory */
};

void walk_remember(struct walk *walk, void *field, size_t size);
/* An assignment that a backjump takes back. */
#define WALK_SET(walk, field, value) \
	(walk_remember(walk, &(field), sizeof(__typeof__(field))), (field) = (value))

/* Marks a candidate that is IN as chosen, so that it meets later rules. */
void prefer_chosen(struct walk *walk, struct candidate *candidate);
/* The option that meets the clause, now IN; NULL if it is declined or skipped, or the solver is
 * stuck. */
struct candidate *prefer_option(struct walk *walk, struct clause *clause);
/* Whether the candidate is inside a loaded copy of its parent that is on its way out. */
bool is_stranded(struct formula *formula, const struct candidate *candidate);

#endif
