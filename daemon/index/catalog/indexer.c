#include "daemon/index/catalog/indexer.h"

#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/watcher.h"
#include "daemon/support/log.h"
#include "libpack/common/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* Up to this many links or unwatched folders are looked at for every request. */
	FEW_ENOUGH = 64,
	POLL_INTERVAL_MS = 500,
	POLL_REST_FACTOR = 10, /* polling takes a tenth of the time at most */
	CACHE_SIZE_LIMIT = 1 << 30
};

typedef LIST(struct node *) node_list;

/* What a walk of the whole tree finds. It holds while the tree does not differ. */
struct census {
	struct arena arena;
	pack_array added;
	text_list warnings;
	node_list links, unwatched;
};

struct indexer {
	const struct workspace *workspace;
	struct arena config_arena;
	struct config config;
	struct stamp config_stamp;
	char *config_problem;
	struct tree tree;
	struct census census;
	struct catalog *catalog;
	struct arena scratch;
	uint64_t epoch;
	int64_t next_poll_ms;
	bool from_cache;
};

/* ---- Settings ---- */

/* A root inside another is scanned once, and packd's own folders hold links to packs. */
static text_list skipped_folders(struct arena *arena, const struct workspace *workspace,
                                 const struct config *config)
{
	text_list skipped = texts_copy(arena, &config->roots);
	LIST_ADD(arena, &skipped, workspace->state_folder);
	LIST_ADD(arena, &skipped, workspace->cache_folder);
	if (config->links)
		LIST_ADD(arena, &skipped, config->links);
	return skipped;
}

static void replace_roots(struct tree *tree, const text_list *paths)
{
	struct tree fresh = { .roots = calloc(paths->count + 1, sizeof *fresh.roots) };
	while (fresh.roots && fresh.root_count < paths->count) {
		struct node *root = node_create(NULL, paths->at[fresh.root_count], ENTRY_LINK);
		if (!root)
			break;
		fresh.roots[fresh.root_count++] = root;
	}
	if (!fresh.roots || fresh.root_count < paths->count) {
		tree_clear(&fresh);
		out_of_memory();
	}
	tree_clear(tree);
	tree->roots = fresh.roots;
	tree->root_count = fresh.root_count;
}

/* Takes over `arena`, which holds `config`. */
static void adopt_config(struct indexer *indexer, struct arena *arena, const struct config *config)
{
	struct tree *tree = &indexer->tree;
	const text_list skipped = skipped_folders(arena, indexer->workspace, config);
	if (!texts_same(&config->roots, &indexer->config.roots)) {
		replace_roots(tree, &config->roots);
	} else if (!texts_same(&config->exclude, &indexer->config.exclude) ||
	           !texts_same(&skipped, &tree->skipped)) {
		for (size_t i = 0; i < tree->root_count; i++)
			node_mark(tree->roots[i], MARK_AUDIT);
	}
	arena_free(&indexer->config_arena);
	indexer->config_arena = *arena;
	*arena = (struct arena){ 0 };
	indexer->config = *config;
	tree->config = &indexer->config;
	tree->skipped = skipped;
	tree->changed = true;
}

static bool read_config(struct indexer *indexer, struct report *report)
{
	const struct workspace *workspace = indexer->workspace;
	struct arena *arena = arena_child(report->arena);
	struct config config = { 0 };
	if (workspace->config && !config_read(workspace->config, &config, report))
		return false;
	for (size_t i = 0; i < workspace->root_count; i++)
		LIST_ADD(report->arena, &config.roots, workspace->roots[i]);
	config = config_copy(arena, &config);
	adopt_config(indexer, arena, &config);
	return true;
}

/* A running game is better off with the old settings than with none. */
static void follow_config(struct indexer *indexer)
{
	if (!indexer->workspace->config)
		return;
	const struct stamp stamp = stamp_at(indexer->workspace->config);
	if (stamp_same(&stamp, &indexer->config_stamp))
		return;
	struct report report = { .arena = &indexer->scratch };
	char *problem = NULL;
	if (read_config(indexer, &report)) {
		log_message(LOG_LEVEL_INFO, "read %s again", indexer->workspace->config);
	} else {
		problem = strdup(arena_printf(
			report.arena, "%s\n  packd keeps its earlier settings", report.message));
		if (!problem || report.code == PACK_ERROR_MEMORY) {
			free(problem);
			out_of_memory();
		}
		log_message(LOG_LEVEL_WARNING, "%s", problem);
	}
	free(indexer->config_problem);
	indexer->config_problem = problem;
	indexer->config_stamp = stamp;
}

/* ---- Changes that no watch reports ---- */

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

static void poll_nodes(struct indexer *indexer, bool due)
{
	const struct census *census = &indexer->census;
	LIST_EACH (link, &census->links)
		if (due || census->links.count <= FEW_ENOUGH || !(*link)->stamp.inode)
			check_target(indexer, *link);
	/* With watches to spare, these could not be read, and trying again may be dear. */
	if (due || (census->unwatched.count <= FEW_ENOUGH && watcher_limit(indexer->tree.watcher)))
		LIST_EACH (node, &census->unwatched)
			node_mark(*node, MARK_POLL);
}

/* ---- Generations ---- */

static void count_node(void *context, struct node *node)
{
	struct census *census = context;
	for (size_t i = 0; node->packs && !node->packs->published && i < node->packs->count; i++)
		LIST_ADD(&census->arena, &census->added, node->packs->packs[i]);
	if (node->warning)
		LIST_ADD(&census->arena, &census->warnings, node->warning);
	if (node->type == ENTRY_LINK && node->parent)
		LIST_ADD(&census->arena, &census->links, node);
	if (node->unwatched)
		LIST_ADD(&census->arena, &census->unwatched, node);
}

static void mark_published(void *context, struct node *node)
{
	(void)context;
	if (node->packs)
		node->packs->published = true;
}

static void make_generation(struct indexer *indexer)
{
	struct tree *tree = &indexer->tree;
	struct census *census = &indexer->census;
	const bool was_polling = census->unwatched.count > 0;
	arena_free(&census->arena);
	*census = (struct census){ 0 };
	tree_walk(tree, count_node, census);
	pack_array dropped = { 0 };
	for (const struct pack_set *set = tree->retired; set; set = set->next)
		for (size_t i = 0; set->published && i < set->count; i++)
			LIST_ADD(&indexer->scratch, &dropped, set->packs[i]);
	struct catalog *catalog =
		catalog_create(indexer->catalog, &dropped, &census->added, &indexer->config);
	arena_own_catalog(&indexer->scratch, catalog);
	catalog->warnings = texts_copy(&catalog->arena, &census->warnings);
	catalog->epoch = indexer->epoch;

	catalog_release(indexer->catalog);
	catalog_retain(catalog);
	indexer->catalog = catalog;
	tree_walk(tree, mark_published, NULL);
	tree_forget_retired(tree);
	tree->changed = false;
	if (census->unwatched.count && !was_polling && watcher_limit(tree->watcher))
		log_message(LOG_LEVEL_WARNING, "polling %zu folders and files: %s is reached",
		            census->unwatched.count, watcher_limit(tree->watcher));
}

void indexer_distrust(struct indexer *indexer)
{
	for (size_t i = 0; i < indexer->tree.root_count; i++)
		node_mark(indexer->tree.roots[i], MARK_AUDIT);
	indexer->epoch++;
}

bool indexer_take_news(struct indexer *indexer)
{
	if (!watcher_drain(indexer->tree.watcher)) {
		log_message(LOG_LEVEL_INFO, "more changes than inotify could queue: rescanning");
		indexer_distrust(indexer);
	}
	return tree_has_marks(&indexer->tree);
}

const struct catalog *indexer_catalog(struct indexer *indexer)
{
	struct tree *tree = &indexer->tree;
	arena_reset(&indexer->scratch);
	follow_config(indexer);
	indexer_take_news(indexer);
	for (size_t i = 0; i < tree->root_count; i++)
		if (!(tree->roots[i]->marks & MARK_CACHED))
			check_target(indexer, tree->roots[i]);
	const int64_t began = clock_ms();
	const bool poll_is_due = began >= indexer->next_poll_ms;
	if (!tree->changed)
		poll_nodes(indexer, poll_is_due);
	if (tree_has_marks(tree))
		tree_scan(tree);
	if (poll_is_due) {
		const int64_t now = clock_ms(), rest = (now - began) * POLL_REST_FACTOR;
		indexer->next_poll_ms = now + (rest > POLL_INTERVAL_MS ? rest : POLL_INTERVAL_MS);
	}
	if (tree->changed || indexer->catalog->epoch != indexer->epoch) {
		tree->changed = true;
		make_generation(indexer);
		arena_reset(&indexer->scratch);
	}
	return indexer->catalog;
}

/* ---- Starting and ending ---- */

static void restore(struct indexer *indexer, const char *cache_path, struct arena *arena)
{
	struct buffer *bytes = arena_buffer(arena);
	struct index_cache *cache = NEW(arena, struct index_cache);
	if (!read_file(AT_FDCWD, cache_path, 0, CACHE_SIZE_LIMIT, bytes, NULL))
		return;
	indexer->from_cache = cache_open(bytes->data, bytes->length, cache) &&
	                      cache_restore(cache, &indexer->tree);
	if (indexer->from_cache)
		indexer->tree.cache = cache;
	else
		log_message(LOG_LEVEL_INFO, "%s is damaged or foreign: it will be rebuilt",
		            cache_path);
}

bool indexer_open(struct indexer **result, const struct workspace *workspace,
                  const char *cache_path, struct report *report)
{
	struct indexer *indexer = *result = calloc(1, sizeof *indexer);
	if (!indexer || !(indexer->tree.watcher = watcher_create()))
		out_of_memory();
	indexer->workspace = workspace;
	if (workspace->config)
		indexer->config_stamp = stamp_at(workspace->config);
	if (!read_config(indexer, report))
		return false;
	if (cache_path)
		restore(indexer, cache_path, report->arena);
	indexer_catalog(indexer);
	indexer->tree.cache = NULL;
	indexer->tree.read_anew |= !indexer->from_cache;
	return true;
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
	catalog_release(indexer->catalog);
	arena_free(&indexer->scratch);
	arena_free(&indexer->census.arena);
	arena_free(&indexer->config_arena);
	free(indexer->config_problem);
	free(indexer);
}

int indexer_fd(const struct indexer *indexer)
{
	return watcher_fd(indexer->tree.watcher);
}

struct indexer_status indexer_status(const struct indexer *indexer)
{
	const size_t polled = indexer->census.unwatched.count;
	return (struct indexer_status){ watcher_count(indexer->tree.watcher), polled,
		                        polled ? watcher_limit(indexer->tree.watcher) : NULL,
		                        indexer->config_problem, indexer->from_cache };
}

bool indexer_outdates_cache(const struct indexer *indexer)
{
	return indexer->tree.read_anew;
}

void indexer_write_cache(struct indexer *indexer, struct arena *scratch, struct buffer *out)
{
	indexer_catalog(indexer);
	cache_write(&indexer->tree, scratch, out);
	indexer->tree.read_anew = false;
}
