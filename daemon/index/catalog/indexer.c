#include "daemon/index/catalog/indexer.h"

#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/deferred.h"
#include "daemon/index/catalog/settings.h"
#include "daemon/index/catalog/watcher.h"
#include "daemon/support/durable.h"
#include "daemon/support/log.h"
#include "daemon/support/parallel.h"
#include "libpack/os/clock.h"
#include "libpack/os/mounts.h"
#include "libpack/os/watch.h"
#include "libpack/zip/nested.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CACHE_NAME "index"

enum {
	/* Up to this many links or unwatched folders are looked at for every request. */
	CHECKS_PER_REQUEST = 64,
	POLL_INTERVAL_MS = 500,
	POLL_REST_FACTOR = 10, /* polling takes a tenth of the time at most */
	CACHE_SIZE_LIMIT = 1 << 30
};

/* What a walk of the whole tree finds. It holds until the tree has changed. */
struct summary {
	struct arena arena;
	pack_array added;
	text_list warnings, deferred;
	node_list links, unwatched;
	unsigned formats_seen;
};

struct indexer {
	char cache_path[PATH_MAX];
	pthread_mutex_t cache_lock;  /* for that file; taken before `lock` */
	atomic_bool expects_changes; /* that no watch will have reported in time */

	pthread_mutex_t lock; /* for all the rest */
	struct settings settings;
	struct tree tree;
	struct edit_log *edits;
	struct summary summary;
	struct catalog *catalog; /* NULL before the first update */
	struct arena scratch;
	struct arena cache_arena; /* holds the index cache during the first update */
	uint64_t epoch;
	int mounts;
	bool mounts_changed; /* since the last scan */
	int64_t next_poll_ms;
	bool wants_cache, from_cache;
};

/* ---- Marking what has changed ---- */

static void audit(struct indexer *indexer)
{
	tree_mark_roots(&indexer->tree, MARK_AUDIT | MARK_REREAD);
	indexer->epoch++;
}

void indexer_expect_changes(struct indexer *indexer)
{
	indexer->expects_changes = !os_watch_is_exact();
}

static void take_events(struct indexer *indexer)
{
	const bool is_complete = watcher_drain(indexer->tree.watcher);
	if (!os_watch_is_exact()) {
		/* The first scan looks at everything anyway. */
		if ((atomic_exchange(&indexer->expects_changes, false) || !is_complete) &&
		    indexer->catalog)
			tree_mark_roots(&indexer->tree, MARK_AUDIT);
	} else if (!is_complete) {
		log_message(LOG_LEVEL_INFO, "more changes than inotify could queue: rescanning");
		audit(indexer);
	}
}

/* A root or a link leads elsewhere when anything on the way to its target is renamed. */
static void check_target(struct indexer *indexer, struct node *node)
{
	const struct stamp now =
		stamp_at(node->parent ? node_path(&indexer->scratch, node) : node->name);
	if (now.device != node->stamp.device || now.inode != node->stamp.inode)
		node_mark(node, MARK_FRESH);
	else if (node->watch < 0 && !stamp_same(&now, &node->stamp))
		node_mark(node, MARK_AUDIT);
}

static void check_mounted(void *indexer, struct node *node)
{
	if (node->stamp.inode)
		check_target(indexer, node);
}

static bool poll_is_due(const struct indexer *indexer)
{
	const struct summary *summary = &indexer->summary;
	return (summary->links.count > CHECKS_PER_REQUEST || summary->unwatched.count) &&
	       clock_ms() >= indexer->next_poll_ms;
}

static void mark_changes(struct indexer *indexer, bool polls_all)
{
	const struct tree *tree = &indexer->tree;
	const struct summary *summary = &indexer->summary;
	take_events(indexer);
	indexer->mounts_changed |= os_mounts_changed(indexer->mounts);
	for (size_t i = 0; i < tree->root_count; i++)
		if (!(tree->roots[i]->marks & MARK_CACHED))
			check_target(indexer, tree->roots[i]);
	if (tree->changed)
		return;
	LIST_EACH (link, &summary->links)
		if (polls_all || summary->links.count <= CHECKS_PER_REQUEST ||
		    !(*link)->stamp.inode)
			check_target(indexer, *link);
	/* Below the watch limit, a node is unwatched because reading it failed. Retrying is costly,
	 * so it is left to polls. */
	if (polls_all ||
	    (summary->unwatched.count <= CHECKS_PER_REQUEST && watcher_limit(tree->watcher)))
		LIST_EACH (node, &summary->unwatched)
			node_mark(*node, MARK_POLL);
}

static bool has_new_edits(const struct indexer *indexer)
{
	return indexer->catalog && indexer->catalog->edit_count != edit_log_count(indexer->edits);
}

bool indexer_take_events(struct indexer *indexer, bool *scan_is_due)
{
	if (pthread_mutex_trylock(&indexer->lock) != 0)
		return false;
	take_events(indexer);
	*scan_is_due = tree_has_marks(&indexer->tree) || has_new_edits(indexer);
	pthread_mutex_unlock(&indexer->lock);
	return true;
}

static void mark_quickly(void *context)
{
	struct indexer *indexer = context;
	arena_reset(&indexer->scratch);
	mark_changes(indexer, false);
}

bool indexer_is_current(struct indexer *indexer)
{
	if (pthread_mutex_trylock(&indexer->lock) != 0)
		return false;
	const bool is_current = !indexer->tree.changed && !poll_is_due(indexer) &&
	                        !settings_were_edited(&indexer->settings) &&
	                        attempt(mark_quickly, indexer) && !indexer->mounts_changed &&
	                        !tree_has_marks(&indexer->tree) && !has_new_edits(indexer) &&
	                        indexer->catalog->epoch == indexer->epoch;
	pthread_mutex_unlock(&indexer->lock);
	return is_current;
}

/* ---- Generations ---- */

static void summarize_node(void *context, struct node *node)
{
	struct summary *summary = context;
	struct arena *arena = &summary->arena;
	for (size_t i = 0; node->packs && !node->packs->published && i < node->packs->count; i++)
		LIST_ADD(arena, &summary->added, node->packs->packs[i]);
	summary->formats_seen |= node->formats_seen;
	if (node->warning)
		LIST_ADD(arena, &summary->warnings, node->warning);
	if (node->deferred)
		LIST_ADD(arena, &summary->deferred, node_path(arena, node));
	if (node->type == ENTRY_LINK && node->parent)
		LIST_ADD(arena, &summary->links, node);
	if (node->unwatched)
		LIST_ADD(arena, &summary->unwatched, node);
}

static void mark_published(void *context, struct node *node)
{
	(void)context;
	if (node->packs)
		node->packs->published = true;
}

/* The last generation, with the records made anew whose patches have changed. */
static const struct catalog *repatched(struct indexer *indexer)
{
	const struct catalog *old = indexer->catalog;
	const struct config *config = &indexer->settings.config;
	pack_array dropped = { 0 }, added = { 0 };
	for (size_t i = 0; old && indexer->settings.are_new && i < old->packs.count; i++) {
		const struct pack *pack =
			pack_patched(&indexer->scratch, &config->patches, old->packs.at[i]);
		if (pack != old->packs.at[i]) {
			LIST_ADD(&indexer->scratch, &dropped, old->packs.at[i]);
			LIST_ADD(&indexer->scratch, &added, pack);
		}
	}
	if (!added.count)
		return old;
	const struct catalog *catalog = catalog_create(old, &dropped, &added, config);
	arena_own_catalog(&indexer->scratch, catalog);
	return catalog;
}

static void make_generation(struct indexer *indexer)
{
	struct tree *tree = &indexer->tree;
	struct summary *summary = &indexer->summary;
	const bool was_polling = summary->unwatched.count > 0;
	arena_free(&summary->arena);
	*summary = (struct summary){ 0 };
	tree_walk(tree, summarize_node, summary);
	pack_array dropped = { 0 };
	for (const struct pack_set *set = tree->retired; set; set = set->next)
		for (size_t i = 0; set->published && i < set->count; i++)
			LIST_ADD(&indexer->scratch, &dropped, set->packs[i]);
	LIST_EACH (pack, &summary->added)
		*pack = pack_patched(&indexer->scratch, &indexer->settings.config.patches, *pack);
	struct catalog *catalog = catalog_create(repatched(indexer), &dropped, &summary->added,
	                                         &indexer->settings.config);
	arena_own_catalog(&indexer->scratch, catalog);
	catalog->warnings = texts_copy(&catalog->arena, &summary->warnings);
	catalog->deferred = texts_copy(&catalog->arena, &summary->deferred);
	catalog->config_problem = arena_text(&catalog->arena, indexer->settings.problem);
	catalog->formats_seen = summary->formats_seen;
	catalog->epoch = indexer->epoch;
	catalog->edit_log = indexer->edits;
	catalog->edit_count = edit_log_publish(indexer->edits);

	catalog_release(indexer->catalog);
	catalog_retain(catalog);
	indexer->catalog = catalog;
	tree_walk(tree, mark_published, NULL);
	tree_forget_retired(tree);
	tree->changed = indexer->settings.are_new = false;
	if (summary->unwatched.count && !was_polling && watcher_limit(tree->watcher))
		log_message(LOG_LEVEL_WARNING, "polling %zu folders and files: %s is reached",
		            summary->unwatched.count, watcher_limit(tree->watcher));
}

static void restore_from_cache(struct indexer *indexer)
{
	indexer->wants_cache = false;
	struct buffer *bytes = arena_buffer(&indexer->cache_arena);
	struct index_cache *cache = NEW(&indexer->cache_arena, struct index_cache);
	if (!read_file(AT_FDCWD, indexer->cache_path, 0, CACHE_SIZE_LIMIT, bytes, NULL))
		return;
	indexer->from_cache = cache_open(bytes->data, bytes->length, cache) &&
	                      cache_restore(cache, &indexer->tree);
	if (indexer->from_cache)
		indexer->tree.cache = cache;
	else
		log_message(LOG_LEVEL_INFO, "%s is damaged or foreign: it will be rebuilt",
		            indexer->cache_path);
}

static void scan(struct indexer *indexer)
{
	const int64_t began = clock_ms();
	const bool polls_all = !indexer->catalog || poll_is_due(indexer);
	mark_changes(indexer, polls_all);
	if (indexer->mounts_changed && indexer->catalog)
		tree_walk(&indexer->tree, check_mounted, indexer);
	indexer->mounts_changed = false;
	if (tree_has_marks(&indexer->tree))
		tree_scan(&indexer->tree);
	if (polls_all) {
		const int64_t now = clock_ms(), rest = (now - began) * POLL_REST_FACTOR;
		indexer->next_poll_ms = now + (rest > POLL_INTERVAL_MS ? rest : POLL_INTERVAL_MS);
	}
}

struct update {
	struct indexer *indexer;
	bool audits;
	const struct catalog *catalog;
	struct indexer_status status;
};

static void run_update(void *context)
{
	struct update *update = context;
	struct indexer *indexer = update->indexer;
	struct tree *tree = &indexer->tree;
	arena_reset(&indexer->scratch);
	settings_follow(&indexer->settings, tree, &indexer->scratch);
	if (indexer->wants_cache)
		restore_from_cache(indexer);
	if (update->audits)
		audit(indexer);
	scan(indexer);
	if (!indexer->catalog) {
		tree->cache = NULL;
		tree->sink = NULL;
		arena_free(&indexer->cache_arena);
		tree->cache_is_behind |= !indexer->from_cache;
	}
	if (!indexer->catalog || tree->changed || indexer->catalog->epoch != indexer->epoch) {
		tree->changed = true;
		make_generation(indexer);
		arena_reset(&indexer->scratch);
	} else if (has_new_edits(indexer)) {
		struct catalog *edited =
			catalog_with_edits(indexer->catalog, edit_log_publish(indexer->edits));
		catalog_release(indexer->catalog);
		indexer->catalog = edited;
	}
	const size_t polled = indexer->summary.unwatched.count;
	update->catalog = catalog_retain(indexer->catalog);
	update->status = (struct indexer_status){ watcher_count(tree->watcher), polled,
		                                  polled ? watcher_limit(tree->watcher) : NULL,
		                                  indexer->from_cache, tree->cache_is_behind };
}

const struct catalog *indexer_update(struct indexer *indexer, bool audits, struct arena *arena,
                                     struct indexer_status *status)
{
	struct update update = { .indexer = indexer, .audits = audits };
	run_locked(&indexer->lock, run_update, &update);
	arena_own_catalog(arena, update.catalog);
	*status = update.status;
	return update.catalog;
}

void indexer_read_deferred(struct indexer *indexer, struct report *report)
{
	struct deferred_batch *batch = NEW(report->arena, struct deferred_batch);
	*batch = (struct deferred_batch){ .tree = &indexer->tree, .report = report };
	run_locked(&indexer->lock, deferred_collect, batch);
	deferred_read(batch);
	run_locked(&indexer->lock, deferred_apply, batch);
}

/* ---- The index cache ---- */

struct cache_job {
	struct indexer *indexer;
	struct report *report;
	bool only_if_behind;
	struct buffer *bytes; /* NULL if there is nothing to write */
	bool ok;
};

static void encode_cache(void *context)
{
	struct cache_job *job = context;
	struct tree *tree = &job->indexer->tree;
	if (job->only_if_behind && !tree->cache_is_behind)
		return;
	job->bytes = arena_buffer(job->report->arena);
	cache_write(tree, job->report->arena, job->bytes);
	tree->cache_is_behind = false;
}

static void save_cache(void *context)
{
	struct cache_job *job = context;
	const char *folder = job->indexer->settings.workspace->cache_folder;
	pack_error error;
	nested_copies_prune(folder);
	run_locked(&job->indexer->lock, encode_cache, job);
	if (!job->bytes)
		job->ok = true;
	else if (!make_folders(folder, 0700))
		job->ok = report_errno(job->report, "cannot create %s", folder);
	else
		job->ok = replace_file(folder, CACHE_NAME, job->bytes->data, job->bytes->length,
		                       false, &error) == REPLACE_DONE ||
		          report_error(job->report, &error);
}

bool indexer_save_cache(struct indexer *indexer, bool only_if_behind, struct report *report)
{
	struct cache_job job = { indexer, report, only_if_behind, NULL, false };
	run_locked(&indexer->cache_lock, save_cache, &job);
	return job.ok;
}

bool indexer_clear_cache(struct indexer *indexer, struct report *report)
{
	pthread_mutex_lock(&indexer->cache_lock);
	pthread_mutex_lock(&indexer->lock);
	indexer->tree.cache_is_behind = false;
	pthread_mutex_unlock(&indexer->lock);
	const int cause = unlink(indexer->cache_path) == 0 || errno == ENOENT ? 0 : errno;
	pthread_mutex_unlock(&indexer->cache_lock);
	errno = cause;
	if (cause)
		return report_errno(report, "cannot remove %s", indexer->cache_path);
	const char *copies = arena_path(report->arena, indexer->settings.workspace->cache_folder,
	                                INFLATED_FOLDER);
	return remove_tree(AT_FDCWD, copies) || report_errno(report, "cannot remove %s", copies);
}

void indexer_set_first_sink(struct indexer *indexer, const struct listing_sink *sink)
{
	indexer->tree.sink = sink;
}

const text_list *indexer_first_roots(const struct indexer *indexer)
{
	return &indexer->settings.config.roots;
}

const char *indexer_cache_path(const struct indexer *indexer)
{
	return indexer->cache_path;
}

/* ---- Starting and ending ---- */

bool indexer_open(struct indexer **result, const struct workspace *workspace, bool uses_cache,
                  struct report *report)
{
	struct indexer *indexer = *result = malloc(sizeof *indexer);
	if (!indexer)
		out_of_memory();
	*indexer = (struct indexer){ .cache_lock = PTHREAD_MUTEX_INITIALIZER,
		                     .lock = PTHREAD_MUTEX_INITIALIZER,
		                     .settings.workspace = workspace,
		                     .tree.defers = true,
		                     .edits = edit_log_create(),
		                     .mounts = os_mounts_open(),
		                     .wants_cache = uses_cache };
	indexer->tree.watcher = watcher_create(indexer->edits);
	if (!indexer->edits || !indexer->tree.watcher)
		out_of_memory();
	snprintf(indexer->cache_path, sizeof indexer->cache_path, "%s/" CACHE_NAME,
	         workspace->cache_folder);
	return settings_read(&indexer->settings, &indexer->tree, report);
}

void indexer_free(struct indexer *indexer)
{
	if (!indexer)
		return;
	/* Closing the watcher ends all its watches at once. */
	watcher_free(indexer->tree.watcher);
	indexer->tree.watcher = NULL;
	tree_clear(&indexer->tree);
	tree_forget_retired(&indexer->tree);
	close_quietly(indexer->mounts);
	catalog_release(indexer->catalog);
	edit_log_free(indexer->edits);
	arena_free(&indexer->scratch);
	arena_free(&indexer->cache_arena);
	arena_free(&indexer->summary.arena);
	settings_free(&indexer->settings);
	pthread_mutex_destroy(&indexer->cache_lock);
	pthread_mutex_destroy(&indexer->lock);
	free(indexer);
}

int indexer_fd(const struct indexer *indexer)
{
	return watcher_fd(indexer->tree.watcher);
}
