/* A catalog with the repositories' packs in it, as far as a request can reach them. The resolver
 * then chooses among all alike. */
#ifndef REPOSITORY_CANDIDATES_H
#define REPOSITORY_CANDIDATES_H

#include "daemon/order/state/state.h"
#include "daemon/store/repository/owners.h"

/* A published file. */
struct remote_file {
	const struct repository *repository;
	uint32_t row; /* of its outermost pack */
	entry_array entries;
};

typedef LIST(struct remote_file) remote_list;

/* Names one line of one repository's index. */
const char *row_key(struct arena *arena, const struct repository *repository, uint32_t row);

/* Start with `owners`, and any of the next four. */
struct candidates {
	const struct owners *owners;
	bool follows_extras;
	bool hides_other_copies; /* on disk, of the ids that --from names */
	bool obeys_exact_rules;  /* a rule that names a yanked version gets it, as a request does */
	struct map banned;       /* folded ids */

	remote_list files;
	text_list withheld; /* what was passed over, and why */
	text_list yanked,
		yank_texts; /* the paths of such copies on disk, and what to say of each */
	bool has_exact_rule;

	struct arena *scratch;
	struct map seen, file_of;
	pack_array packs;
	LIST(struct reached {
		const struct pack *pack;
		const struct repository *repository;
	}) queue;
};

/* Adds what a spec or glob of the user's may mean. One that cannot be read is left to the resolver.
 */
void candidates_ask(struct candidates *candidates, const char *text);
void candidates_ask_id(struct candidates *candidates, const struct name *id);
/* Follows the rules of all that was added. The owners' arena holds the result. */
const struct catalog *candidates_catalog(struct candidates *candidates);
/* The file that has a record; NULL if that is on disk. */
const struct remote_file *candidates_file(const struct candidates *candidates,
                                          const struct pack *pack);
/* A pack of `state` that would be fetched only to provide an alias to another repository's; or
 * NULL. */
const struct pack *candidates_foreign_provider(const struct candidates *candidates,
                                               const struct state *state);

#endif
