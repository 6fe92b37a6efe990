/* The scan goes down the tree a level at a time. The marked nodes of a level are visited on all
 * cores, and then this thread alone takes up what was found. */
#include "daemon/index/catalog/mods.h"
#include "daemon/index/catalog/visit.h"
#include "daemon/index/catalog/watcher.h"
#include "daemon/support/parallel.h"

#include <stdlib.h>
#include <string.h>

/* Bounds the memory for results, and keeps it warm. */
enum { VISITS_AT_ONCE = 2048 };

struct scan {
	struct tree *tree;
	struct arena arena;
	struct visit *visits;
	size_t visit_count;
};

static void run_visit(void *context, size_t index, struct arena *scratch)
{
	const struct scan *scan = context;
	visit_node(scan->tree, &scan->visits[index], scratch);
}

static void discard(struct visit *visit)
{
	for (uint32_t i = 0; i < visit->child_count; i++)
		if (!visit->children[i]->parent)
			free(visit->children[i]);
	free(visit->children);
	pack_set_free(visit->packs);
	free(visit->warning);
}

static void take_children(struct tree *tree, struct node *node, const struct visit *visit)
{
	for (uint32_t i = 0; i < visit->child_count; i++)
		tree->changed |=
			!visit->children[i]->parent && visit->children[i]->type == ENTRY_LINK;
	for (uint32_t i = 0; i < node->child_count; i++)
		node->children[i]->parent = NULL;
	for (uint32_t i = 0; i < visit->child_count; i++)
		visit->children[i]->parent = node;
	for (uint32_t i = 0; i < node->child_count; i++) {
		struct node *child = node->children[i];
		if (child->parent)
			continue;
		/* Freed last of all, so that a folder that only moved keeps its watches. */
		child->next_dropped = tree->dropped;
		tree->dropped = child;
	}
	free(node->children);
	node->children = visit->children;
	node->child_count = visit->child_count;
}

/* Allocates nothing, so that a node is either wholly up to date or still marked. */
static void take_visit(struct tree *tree, const struct visit *visit)
{
	struct node *node = visit->node;
	if (visit->new_children)
		take_children(tree, node, visit);
	if (visit->new_packs && (node->packs || visit->packs)) {
		if (mod_outdates_modpack(node, visit->packs))
			node_mark(node->parent, MARK_CONTENT);
		tree_retire(tree, node->packs);
		node->packs = visit->packs;
		tree->changed = true;
	}
	if (!same_text(node->warning, visit->warning) || node->unwatched != visit->unwatched ||
	    !node->deferred != !visit->deferred || node->formats_seen != visit->formats_seen)
		tree->changed = true;
	if (!visit->from_cache && visit->trusted && !visit->deferred &&
	    (visit->packs || !node->trusted || !stamp_same(&node->stamp, &visit->stamp)))
		tree->cache_is_behind = true;
	/* A poll finds no changed file when a pack's subfolder is shut, opened or swapped. */
	const bool files_changed =
		visit->files_changed ||
		(!visit->is_pack && !(node->marks & (MARK_FRESH | MARK_CACHED)) &&
	         (visit->replaced || !same_text(node->warning, visit->warning)));
	free(node->warning);
	node->warning = visit->warning;
	node->stamp = visit->stamp;
	node->info_stamp = visit->info_stamp;
	node->signature = visit->signature;
	node->deferred = visit->deferred;
	node->is_pack = visit->is_pack;
	node->is_modpack = visit->is_modpack;
	node->format = visit->format;
	node->formats_seen = visit->formats_seen;
	node->trusted = visit->trusted;
	node->unwatched = visit->unwatched;
	if (tree->watcher)
		watcher_assign(tree->watcher, node, visit->watch);
	const uint16_t inherited =
		(node->marks & MARK_INHERITED) | (visit->replaced ? MARK_FRESH : 0);
	node->marks = MARK_BELOW;
	for (uint32_t i = 0; inherited && i < node->child_count; i++)
		node->children[i]->marks |= inherited;
	if (files_changed && node_owner(node))
		node_mark(node_owner(node), MARK_CONTENT);
}

static struct visit visit_of(struct node *node)
{
	return (struct visit){ .node = node,
		               .trusted = node->trusted,
		               .unwatched = node->unwatched,
		               .watch = node->watch,
		               .signature = node->signature,
		               .stamp = node->stamp,
		               .info_stamp = node->info_stamp };
}

/* A visit may have lacked memory only because another one had it all just then. */
static bool run_again_alone(const struct scan *scan, struct visit *visit)
{
	discard(visit);
	*visit = visit_of(visit->node);
	return parallel_for(1, run_visit, &(struct scan){ .tree = scan->tree, .visits = visit });
}

static void run_visits(struct scan *scan)
{
	bool all_finished = true;
	if (!parallel_for(scan->visit_count, run_visit, scan))
		for (size_t i = 0; all_finished && i < scan->visit_count; i++)
			all_finished =
				scan->visits[i].finished || run_again_alone(scan, &scan->visits[i]);
	for (size_t i = 0; i < scan->visit_count; i++) {
		if (scan->visits[i].finished)
			take_visit(scan->tree, &scan->visits[i]);
		else
			discard(&scan->visits[i]);
	}
	scan->visit_count = 0;
	if (!all_finished)
		out_of_memory();
}

static void visit_level(struct scan *scan, const node_list *level)
{
	LIST_EACH (marked, level) {
		struct node *node = *marked;
		if (node->marks == MARK_BELOW)
			continue;
		scan->visits[scan->visit_count++] = visit_of(node);
		if (scan->visit_count == VISITS_AT_ONCE)
			run_visits(scan);
	}
	run_visits(scan);
}

/* Takes MARK_BELOW off wherever it no longer holds. Returns whether `node` is still marked. */
static bool clear_marks_below(struct node *node)
{
	if (node->marks & MARK_BELOW) {
		bool below = false;
		for (uint32_t i = 0; i < node->child_count; i++)
			below |= clear_marks_below(node->children[i]);
		if (!below)
			node->marks &= (uint16_t)~MARK_BELOW;
	}
	return node->marks != 0;
}

static void descend(struct scan *scan)
{
	struct tree *tree = scan->tree;
	node_list level = { tree->roots, tree->root_count, tree->root_count };
	while (level.count) {
		node_list marked = { 0 }, next = { 0 };
		LIST_EACH (node, &level)
			if ((*node)->marks)
				LIST_ADD(&scan->arena, &marked, *node);
		visit_level(scan, &marked);
		LIST_EACH (node, &marked)
			for (uint32_t i = 0; i < (*node)->child_count; i++)
				if ((*node)->children[i]->marks)
					LIST_ADD(&scan->arena, &next, (*node)->children[i]);
		level = next;
	}
	for (size_t i = 0; i < tree->root_count; i++)
		clear_marks_below(tree->roots[i]);
}

static void scan_until_clean(void *context)
{
	struct scan *scan = context;
	scan->visits = malloc(VISITS_AT_ONCE * sizeof *scan->visits);
	if (!scan->visits)
		out_of_memory();
	/* A change that a poll finds in a subfolder marks its pack, which was passed on the way. */
	while (tree_has_marks(scan->tree))
		descend(scan);
}

void tree_scan(struct tree *tree)
{
	struct scan scan = { .tree = tree };
	const bool finished = attempt(scan_until_clean, &scan);
	free(scan.visits);
	arena_free(&scan.arena);
	while (tree->dropped) {
		struct node *node = tree->dropped;
		tree->dropped = node->next_dropped;
		tree_drop(tree, node);
	}
	if (!finished)
		out_of_memory();
}
