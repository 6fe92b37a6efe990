#include "daemon/index/catalog/settings.h"

#include "daemon/support/log.h"

#include <stdlib.h>
#include <string.h>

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
static void apply(struct settings *settings, struct tree *tree, struct arena *arena,
                  const struct config *config)
{
	const text_list skipped = skipped_folders(arena, settings->workspace, config);
	if (!texts_same(&config->roots, &settings->config.roots))
		replace_roots(tree, &config->roots);
	else if (config->formats != tree->formats)
		tree_mark_roots(tree, MARK_FRESH);
	else if (!texts_same(&config->exclude, &settings->config.exclude) ||
	         !texts_same(&skipped, &tree->skipped))
		tree_mark_roots(tree, MARK_AUDIT);
	arena_free(&settings->arena);
	settings->arena = *arena;
	*arena = (struct arena){ 0 };
	settings->config = *config;
	settings->are_new = true;
	tree->config = &settings->config;
	tree->formats = config->formats;
	tree->skipped = skipped;
	tree->changed = true;
}

static bool read_and_apply(struct settings *settings, struct tree *tree, struct report *report)
{
	const struct workspace *workspace = settings->workspace;
	struct arena *arena = arena_child(report->arena);
	struct config config = { 0 };
	if (workspace->config && !config_read(workspace->config, &config, report))
		return false;
	for (size_t i = 0; i < workspace->root_count; i++)
		LIST_ADD(report->arena, &config.roots, workspace->roots[i]);
	config = config_copy(arena, &config);
	apply(settings, tree, arena, &config);
	return true;
}

bool settings_read(struct settings *settings, struct tree *tree, struct report *report)
{
	settings->stamp = stamp_at(settings->workspace->config);
	return read_and_apply(settings, tree, report);
}

bool settings_were_edited(const struct settings *settings)
{
	const struct stamp stamp = stamp_at(settings->workspace->config);
	return !stamp_same(&stamp, &settings->stamp);
}

void settings_follow(struct settings *settings, struct tree *tree, struct arena *scratch)
{
	const struct stamp stamp = stamp_at(settings->workspace->config);
	if (stamp_same(&stamp, &settings->stamp))
		return;
	struct report report = { .arena = scratch };
	char *problem = NULL;
	if (read_and_apply(settings, tree, &report)) {
		log_message(LOG_LEVEL_INFO, "read %s again", settings->workspace->config);
	} else {
		problem = strdup(arena_printf(scratch, "%s\n  packd keeps its earlier settings",
		                              report.message));
		if (!problem || report.code == PACK_ERROR_MEMORY) {
			free(problem);
			out_of_memory();
		}
		log_message(LOG_LEVEL_WARNING, "%s", problem);
	}
	free(settings->problem);
	settings->problem = problem;
	settings->stamp = stamp;
	tree->changed = true;
}

void settings_free(struct settings *settings)
{
	arena_free(&settings->arena);
	free(settings->problem);
}
