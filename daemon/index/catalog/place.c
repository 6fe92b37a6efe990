#include "daemon/index/catalog/place.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct place place_of(const struct tree *tree, const struct node *node, struct arena *scratch)
{
	struct place place = { 0 };
	const struct node *root = node, *owner = NULL;
	for (; root->parent; root = root->parent) {
		place.folder_depth++;
		place.link_depth += root->type == ENTRY_LINK;
		if (!owner && root->parent->is_pack && root->parent->packs)
			owner = root->parent;
	}
	struct pack_site *site = &place.site;
	if (root == node)
		*site = tree->top;
	site->path = node_path(scratch, node);
	site->disk_length = strlen(site->path);
	while (tree->roots[site->root] != root)
		site->root++;
	if (!owner || (!node->is_pack && !owner->is_modpack))
		return place;
	const struct pack_site *around = &owner->packs->packs[0]->site;
	site->parent_length = around->disk_length;
	site->depth = around->depth + 1;
	if (owner == node->parent)
		site->prefix = arena_text(scratch, owner->packs->packs[0]->nested_prefix);
	return place;
}

bool place_is_left_out(const struct tree *tree, const struct node *node, const struct place *place,
                       struct arena *scratch)
{
	if (!node->parent)
		return false;
	LIST_EACH (skipped, &tree->skipped)
		if (strcmp(*skipped, place->site.path) == 0)
			return true;
	return tree->config && tree->config->exclude.count &&
	       config_excludes(tree->config, scratch, place_within_root(tree, place));
}

const char *place_within_root(const struct tree *tree, const struct place *place)
{
	const char *within = place->site.path + strlen(tree->roots[place->site.root]->name);
	return within + (*within == '/');
}

bool link_leads_back(const struct node *node, const struct stamp *target, struct arena *scratch)
{
	for (const struct node *above = node->parent; above; above = above->parent)
		if (above->stamp.device == target->device && above->stamp.inode == target->inode)
			return true;
	/* It may also lead to a folder above the root. */
	char real_target[PATH_MAX], real_folder[PATH_MAX];
	if (!realpath(node_path(scratch, node), real_target) ||
	    !realpath(node_path(scratch, node->parent), real_folder))
		return false;
	const size_t length = strlen(real_target);
	return length == 1 ||
	       (strncmp(real_target, real_folder, length) == 0 && real_folder[length] == '/');
}
