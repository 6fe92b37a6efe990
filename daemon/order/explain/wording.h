/* The phrases that refusals, notices and `why` are made of. */
#ifndef EXPLAIN_WORDING_H
#define EXPLAIN_WORDING_H

#include "daemon/order/state/match.h"

enum { MOST_NAMED = 8 }; /* in a message, before "and N more" */

/* "ID VERSION", or the id of a pack that has no version. */
const char *pack_label(struct arena *arena, const struct pack *pack);
const char *member_label(struct arena *arena, const struct member *member);
/* "/r/a.pack/Info:3". */
const char *rule_place(struct arena *arena, const struct pack *pack, const struct rule *rule);
/* "requires", "conflicts with", "loads after" and so on. */
const char *rule_verb(enum rule_kind kind);
/* "a 1.0 requires b>=2 (/r/a.pack/Info:3)". */
const char *rule_text(struct arena *arena, const struct pack *pack, const struct rule *rule);
const char *need_text(struct arena *arena, const struct member *member, const struct need *need);
/* "you asked for a", or "process 412 holds a". NULL for a dependency. */
const char *root_text(struct arena *arena, const struct member *member);
/* "a is disabled"; or "a is missing: ...", with where it was or why it is invalid. */
const char *missing_text(struct arena *arena, const struct catalog *catalog,
                         const struct member *member);
/* What to say of a name that no pack on disk has: it is missing from `order`, or unknown. */
const char *why_absent(struct arena *arena, const struct catalog *catalog,
                       const struct state *order, const struct name *name);
/* The versions that there are. */
const char *match_versions(struct arena *arena, const struct match *match);
/* "a is only held: ...", with the chain from the holder. */
const char *only_held_text(struct arena *arena, const struct state *order, uint32_t member);
/* The command that unloads a member, with --cascade if another requires it; or how to end its hold.
 */
const char *unload_remedy(struct arena *arena, const struct state *order,
                          const struct member *member);
/* Refuses to `verb` an order, because that member of it is missing. Returns false. */
bool refuse_missing(const char *verb, const struct state *order, const struct member *member,
                    struct report *report);
/* How to end a hold, to follow "try: ". */
const char *hold_remedy(struct arena *arena, const struct hold *hold);

/* Counts notices of one kind, so that a change of many packs has a bounded number. */
struct tally {
	struct report *report;
	const char *rest; /* follows "and N more " */
	size_t count;
};

/* Counts one; true if it is to be given. */
bool tally_admits(struct tally *tally);
/* Counts a notice, and gives it unless there were too many. Only then are the arguments evaluated.
 */
#define tally_notice(tally, ...) \
	(tally_admits(tally) ? report_notice((tally)->report, __VA_ARGS__) : (void)0)
void tally_finish(const struct tally *tally);

/* Steps through the `count` lines of a chain. In a long one it skips the middle, and adds a line to
 * `out`, after `indent`, that says so. */
size_t next_shown(struct buffer *out, const char *indent, size_t line, size_t count);

/* Adds the lines that lead to `member`, each after `indent`. */
void trail_write(struct arena *arena, struct buffer *out, const char *indent,
                 const struct state *state, const struct trail *trails, uint32_t member);

#endif
