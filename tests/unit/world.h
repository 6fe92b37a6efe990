/* A catalog made of Info texts in memory, and a saved state in it, for the resolver's tests. */
#ifndef TESTS_WORLD_H
#define TESTS_WORLD_H

#include "daemon/order/order.h"
#include "daemon/order/state/list_file.h"
#include "tests/unit/harness.h"

/* Start with { 0 }. Everything lives in test_arena, and refusals and notices go to test_report. */
struct world {
	pack_array packs;
	const struct catalog *catalog;
	struct state saved, order;
	hold_list holds;
};

/* Adds the pack /r/NAME.pack, or replaces it after a scan. NAME may be "a.pack/b". */
void world_put(struct world *world, const char *name, const char *info);
/* Adds "pigeons", which needs `count` ids that each take one of fewer holes. Only a long search
 * shows that it cannot be loaded. */
void world_put_pigeons(struct world *world, int count);
void world_remove(struct world *world, const char *name);
/* Makes the catalog of the packs, and binds the states to it. */
void world_scan(struct world *world);
struct situation world_situation(const struct world *world);

/* Runs words as packctl would take them: "load a --with b", "unload a", "move a --last", and also
 * "hold a", "release" and "apply a;b --without c". On success the world has the new state. */
bool world_run(struct world *world, const char *command);
/* Applies the lock of a state of the same catalog, and ends all holds. */
bool world_apply_lock(struct world *world, const struct state *locked);
/* The state's lock, less its hashes. */
const char *lock_text(const struct state *state);
/* "a b_2 c": the ids, with versions other than 0; a missing pack is in brackets, and a disabled one
 * in parentheses. */
const char *order_text(const struct state *state);
/* The ids that `order` prints, with ';' between them. */
const char *order_list(const struct state *state);

#endif
