/* The current snapshot of a workspace, and the ways in which it is replaced.
 *
 * One thread owns an engine, and none of these calls makes it wait. Whatever takes time is handed
 * to the owner as a task or a change, to be run on any thread and then handed back. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "daemon/engine/change.h"
#include "daemon/engine/refresh.h"
#include "daemon/engine/task.h"
#include "daemon/index/catalog/indexer.h"

struct engine {
	const struct workspace *workspace;
	bool uses_cache;
	struct indexer *indexer;
	struct history history;       /* used by one change at a time */
	struct link_folder *links;    /* used by one change or relinking task at a time */
	struct view_publisher *views; /* used by one thread at a time */

	const struct snapshot *snapshot; /* NULL until the first refresh is ready */
	const struct catalog *scanned;   /* the latest, which the snapshot may not have yet */
	struct indexer_status index_status;
	struct arena start_arena;
	struct state start_state; /* as read from disk, for the first snapshot */
	struct holder *holders;
	struct bisect_status bisect;

	struct refresh refresh;
	struct task tasks[TASK_COUNT];
	bool is_changing;
	bool relinked_last; /* no change has run since the links were last updated */
	bool holds_are_stale, links_are_stale, cache_is_due;
	/* What an earlier packd or another program left in the link folder has been put right. */
	bool has_repaired_links;
	atomic_bool is_stopping; /* cancels the tasks */

	char links_path[PATH_MAX];                           /* "" if no link folder is kept */
	pack_error links_problem, links_gaps, state_problem; /* code 0 if there is none */
};

/* Reads the saved state and the settings, and asks for the first refresh. Borrows `workspace`. Call
 * engine_close() either way. */
bool engine_open(struct engine *engine, const struct workspace *workspace, bool uses_cache,
                 pack_error *error);
/* For an engine that is stopping, with nothing running: brings the links up to the last change,
 * less the holds of holders that have gone, and writes the index cache. It unpacks nothing. */
void engine_finish(struct engine *engine);
void engine_close(struct engine *engine);

/* Changes run one at a time, each on the outcome of the one before. */
bool engine_can_change(const struct engine *engine);
void engine_begin_change(struct engine *engine, struct change *change, struct report *report);
/* Makes its outcome, if it has one, the current snapshot. */
void engine_end_change(struct engine *engine, struct change *change);

/* A holder's packs are held from its first change_holds() until it is removed. */
void engine_add_holder(struct engine *engine, struct holder *holder);
void engine_remove_holder(struct engine *engine, struct holder *holder);

/* Has the index cache written soon, if it is in use and behind. Returns whether it is. */
bool engine_tend_cache(struct engine *engine);
/* Once there is a snapshot: frees what the first scan listed for a view that has not come. */
void engine_expect_no_view(struct engine *engine);
/* Whether changes on disk have effects that must not wait for the next request. */
bool engine_follows_disk(const struct engine *engine);

/* ---- For the engine's own files ---- */

/* Makes `snapshot` the current one, bound to the catalog of the one that it replaces. If memory
 * runs out for that, the next refresh binds it. */
void engine_adopt(struct engine *engine, const struct snapshot *snapshot);
/* Binds the current snapshot to `catalog`, unless the order may depend on its deferred archives. */
void engine_bind(struct engine *engine, const struct catalog *catalog);
/* Whether reading the deferred archives could give the current snapshot another order. */
bool engine_order_is_provisional(const struct engine *engine);
/* Copies what the link folder has to tell, while no worker uses it. */
void engine_note_links(struct engine *engine);

#endif
