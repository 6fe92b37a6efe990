#include "daemon/index/catalog/children.h"

#include "daemon/index/catalog/mods.h"

#include <stdlib.h>
#include <string.h>

bool visit_is_in_pack(const struct visit *visit)
{
	return visit->is_pack || node_owner(visit->node->parent);
}

static int compare_nodes(const void *a, const void *b)
{
	return strcmp((*(struct node *const *)a)->name, (*(struct node *const *)b)->name);
}

static bool needs_node(const struct entry *entry, unsigned formats, bool follows_links)
{
	return entry->type == ENTRY_FOLDER || is_pack_name(entry->name, entry->length) ||
	       (entry->type == ENTRY_LINK && follows_links) ||
	       (formats && format_of_file(formats, entry->name));
}

void children_from_entries(struct visit *visit, const entry_list *entries, unsigned formats,
                           struct arena *scratch)
{
	const bool in_pack = visit_is_in_pack(visit), follows_links = !in_pack || visit->is_modpack;
	formats = in_pack ? 0 : formats;
	const struct map stems = mod_stems(formats, entries, scratch);
	size_t count = 0;
	LIST_EACH (entry, entries)
		count += needs_node(entry, formats, follows_links);
	visit->new_children = true;
	if (!count)
		return;
	visit->children = calloc(count, sizeof *visit->children);
	if (!visit->children)
		out_of_memory();
	LIST_EACH (entry, entries) {
		if (!needs_node(entry, formats, follows_links))
			continue;
		struct node *child = node_child(visit->node, entry->name);
		const bool keeps_suffix = mod_keeps_suffix(&stems, formats, entry->name, scratch);
		if (!child || child->type != entry->type || child->keeps_suffix != keeps_suffix) {
			child = node_create(visit->node, entry->name, entry->type);
			if (!child)
				out_of_memory();
			child->parent = NULL;
			child->keeps_suffix = keeps_suffix;
		}
		visit->children[visit->child_count++] = child;
	}
	list_sort(visit->children, count, sizeof *visit->children, compare_nodes);
	/* A folder that changes while it is listed can give a name twice. */
	visit->child_count = 1;
	for (size_t i = 1; i < count; i++) {
		struct node *child = visit->children[i];
		if (compare_nodes(&child, &visit->children[visit->child_count - 1]) != 0)
			visit->children[visit->child_count++] = child;
		else if (!child->parent)
			free(child);
	}
}
