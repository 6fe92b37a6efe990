#include "daemon/index/catalog/tree.h"

#include "daemon/index/catalog/watcher.h"

#include <stdlib.h>
#include <string.h>

struct node *node_create(struct node *parent, const char *name, enum entry_type type)
{
	const size_t length = strlen(name);
	struct node *node = malloc(sizeof *node + length + 1);
	if (!node)
		return NULL;
	*node = (struct node){ .parent = parent,
		               .watch = -1,
		               .type = (uint8_t)type,
		               .marks = MARK_FRESH,
		               .is_pack = parent && is_pack_name(name, length) };
	memcpy(node->name, name, length + 1);
	return node;
}

static int compare_to_child(const void *name, const void *child)
{
	return strcmp(name, (*(struct node *const *)child)->name);
}

struct node *node_child(const struct node *folder, const char *name)
{
	if (!folder->child_count)
		return NULL;
	struct node **found = bsearch(name, folder->children, folder->child_count,
	                              sizeof *folder->children, compare_to_child);
	return found ? *found : NULL;
}

struct node *node_owner(struct node *node)
{
	while (node && !node->is_pack)
		node = node->parent;
	return node;
}

char *node_path(struct arena *arena, const struct node *node)
{
	size_t size = 0;
	for (const struct node *step = node; step; step = step->parent)
		size += strlen(step->name) + 1;
	char *start = (char *)arena_alloc(arena, size, 1) + size - 1;
	for (const struct node *step = node; step; step = step->parent) {
		const size_t length = strlen(step->name);
		const bool is_top_folder = step != node && strcmp(step->name, "/") == 0;
		if (!is_top_folder)
			start = memcpy(start - length, step->name, length);
		if (step->parent)
			*--start = '/';
	}
	return start;
}

void node_mark(struct node *node, unsigned marks)
{
	node->marks |= (uint16_t)marks;
	while ((node = node->parent))
		node->marks |= MARK_BELOW;
}

struct pack_set *pack_set_create(const pack_array *packs, int64_t made_ns)
{
	struct pack_set *set = malloc(sizeof *set + packs->count * sizeof set->packs[0]);
	if (!set)
		return NULL;
	*set = (struct pack_set){ .made_ns = made_ns, .count = packs->count };
	for (size_t i = 0; i < packs->count; i++)
		set->packs[i] = pack_retain(packs->at[i]);
	return set;
}

void pack_set_free(struct pack_set *set)
{
	for (size_t i = 0; set && i < set->count; i++)
		pack_release(set->packs[i]);
	free(set);
}

void tree_mark_roots(struct tree *tree, unsigned marks)
{
	for (size_t i = 0; i < tree->root_count; i++)
		node_mark(tree->roots[i], marks);
}

bool tree_has_marks(const struct tree *tree)
{
	for (size_t i = 0; i < tree->root_count; i++)
		if (tree->roots[i]->marks)
			return true;
	return false;
}

static void walk(struct node *node, void (*visit)(void *context, struct node *node), void *context)
{
	visit(context, node);
	for (uint32_t i = 0; i < node->child_count; i++)
		walk(node->children[i], visit, context);
}

void tree_walk(const struct tree *tree, void (*visit)(void *context, struct node *node),
               void *context)
{
	for (size_t i = 0; i < tree->root_count; i++)
		walk(tree->roots[i], visit, context);
}

void tree_retire(struct tree *tree, struct pack_set *set)
{
	if (!set)
		return;
	set->next = tree->retired;
	tree->retired = set;
}

void tree_drop(struct tree *tree, struct node *node)
{
	for (uint32_t i = 0; i < node->child_count; i++)
		tree_drop(tree, node->children[i]);
	if (tree->watcher)
		watcher_assign(tree->watcher, node, -1);
	tree_retire(tree, node->packs);
	tree->changed |= node->packs || node->warning || node->deferred || node->unwatched ||
	                 node->formats_seen || node->type == ENTRY_LINK;
	free(node->children);
	free(node->warning);
	free(node);
}

void tree_forget_retired(struct tree *tree)
{
	while (tree->retired) {
		struct pack_set *set = tree->retired;
		tree->retired = set->next;
		pack_set_free(set);
	}
}

void tree_clear(struct tree *tree)
{
	for (size_t i = 0; i < tree->root_count; i++)
		tree_drop(tree, tree->roots[i]);
	free(tree->roots);
	tree->roots = NULL;
	tree->root_count = 0;
}
