/* Scans of one path, for checking, building and installing: the catalog's scan, without watches. */
#include "daemon/index/catalog/scan_path.h"
#include "daemon/index/catalog/folder.h"
#include "daemon/index/catalog/tree.h"
#include "daemon/index/formats/formats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct collector {
	struct arena *arena;
	pack_array *packs;
	text_list *warnings;
	unsigned formats;
};

static void free_tree(void *tree)
{
	tree_clear(tree);
	tree_forget_retired(tree);
}

static void gather(void *context, struct node *node)
{
	const struct collector *collector = context;
	/* The tree, which the arena owns, keeps them alive. */
	for (size_t i = 0; node->packs && i < node->packs->count; i++)
		LIST_ADD(collector->arena, collector->packs, node->packs->packs[i]);
	if (node->warning && collector->warnings)
		LIST_ADD(collector->arena, collector->warnings, node->warning);
}

/* Returns the tree's root. `top` is NULL for a plain folder. With formats it is a pack only if it
 * is a mod. */
static const struct node *scan_from(const char *path, const struct pack_site *top,
                                    struct collector *collector)
{
	struct tree *tree = NEW(collector->arena, struct tree);
	arena_defer(collector->arena, free_tree, tree);
	tree->roots = malloc(sizeof *tree->roots);
	if (!tree->roots || !(tree->roots[0] = node_create(NULL, path, ENTRY_LINK)))
		out_of_memory();
	tree->root_count = 1;
	tree->formats = collector->formats;
	if (top) {
		tree->top = *top;
		tree->top_may_be_mod = tree->formats;
		tree->roots[0]->is_pack = !tree->formats;
	}
	tree_scan(tree);
	tree_walk(tree, gather, collector);
	return tree->roots[0];
}

struct pack_site site_from_names(struct arena *arena, const char *path)
{
	struct pack_site site = { 0 };
	for (const char *name = path, *end; (end = strchr(name, '/')); name = end + 1) {
		const size_t length = (size_t)(end - name);
		if (!is_pack_name(name, length) || is_litter(name, length)) {
			site.prefix = NULL;
			continue;
		}
		const char *version =
			memchr(name, '_', length)
				? folder_version(arena,
		                                 arena_slice(arena, path, (size_t)(end - path)))
				: NULL;
		site.prefix = name_prefix_given(arena, site.prefix,
		                                arena_slice(arena, name, length), version);
		site.parent_length = (size_t)(end - path);
		site.depth++;
	}
	return site;
}

static const char *without_last_slashes(struct arena *arena, const char *path)
{
	size_t length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	return arena_slice(arena, path, length);
}

bool scan_pack(const char *path, const char *as_name, pack_array *packs, struct report *report)
{
	struct stat status;
	path = without_last_slashes(report->arena, path);
	if (stat(path, &status) != 0)
		return report_errno(report, "cannot read %s", path);
	const struct pack_site site = as_name ? (struct pack_site){ .name = as_name }
	                                      : site_from_names(report->arena, path);
	return scan_from(path, &site, &(struct collector){ report->arena, packs, NULL, 0 })
	               ->packs ||
	       report_fail(report, PACK_ERROR_IO, "%s went away while it was read", path);
}

static bool looks_like_mod(const char *path, const char *name, unsigned formats,
                           struct arena *arena)
{
	entry_list entries = { 0 };
	if (!folder_list_at(arena, path, &entries))
		return errno == ENOTDIR && format_of_file(formats, name);
	bool found = false, is_modpack;
	LIST_EACH (entry, &entries)
		found |= entry->type != ENTRY_FOLDER &&
		         format_marked_by(formats, entry->name, &is_modpack);
	return found && !is_pack_name(name, strlen(name));
}

bool scan_mod(const char *path, const char *as_name, unsigned formats, pack_array *packs,
              struct arena *arena)
{
	path = without_last_slashes(arena, path);
	const char *name = as_name ? as_name : path_name(path);
	return formats && looks_like_mod(path, name, formats, arena) &&
	       scan_from(path, &(struct pack_site){ .name = as_name },
	                 &(struct collector){ arena, packs, NULL, formats })
	               ->packs;
}

bool scan_folder(const char *path, unsigned formats, pack_array *packs, text_list *warnings,
                 struct report *report)
{
	struct stat status;
	path = without_last_slashes(report->arena, path);
	if (stat(path, &status) != 0)
		return report_errno(report, "cannot read %s", path);
	scan_from(path, NULL, &(struct collector){ report->arena, packs, warnings, formats });
	return true;
}
