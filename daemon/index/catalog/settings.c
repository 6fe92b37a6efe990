#include "daemon/index/catalog/settings.h"

#include "daemon/support/log.h"
#include "libpack/os/clock.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SAVE_MS = 2000, SAVE_POLL_MS = 5, MOST_READS = 3 };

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

/* Saving in place first empties the file. To take that up would take the packs from running games,
 * and leave nothing to fall back on if the edit is bad. So a file that has just become empty gets
 * time to be written. */
static struct stamp stamp_once_saved(const struct settings *settings)
{
	const int64_t deadline = clock_ms() + LONGEST_SAVE_MS;
	struct stamp stamp = stamp_at(settings->workspace->config);
	while (stamp.inode && !stamp.size && settings->stamp.size && clock_ms() < deadline) {
		sleep_ms(SAVE_POLL_MS);
		stamp = stamp_at(settings->workspace->config);
	}
	return stamp;
}

/* Reads again what has changed while it was read. Gives its stamp, also if it is bad. */
static bool read_and_apply(struct settings *settings, struct tree *tree, struct stamp *stamp,
                           struct report *report)
{
	const struct workspace *workspace = settings->workspace;
	struct config config = { 0 };
	struct report last = { 0 };
	for (int reads = 0; workspace->config && reads < MOST_READS; reads++) {
		last = (struct report){ .arena = report->arena };
		*stamp = stamp_once_saved(settings);
		config_read(workspace->config, &config, &last);
		const struct stamp after = stamp_at(workspace->config);
		if (stamp_same(stamp, &after))
			break;
	}
	if (last.code)
		return report_error(report, &last);
	for (size_t i = 0; i < workspace->root_count; i++)
		LIST_ADD(report->arena, &config.roots, workspace->roots[i]);
	struct arena *arena = arena_child(report->arena);
	config = config_copy(arena, &config);
	apply(settings, tree, arena, &config);
	return true;
}

bool settings_read(struct settings *settings, struct tree *tree, struct report *report)
{
	return read_and_apply(settings, tree, &settings->stamp, report);
}

bool settings_were_edited(const struct settings *settings)
{
	const struct stamp stamp = stamp_at(settings->workspace->config);
	return !stamp_same(&stamp, &settings->stamp);
}

void settings_follow(struct settings *settings, struct tree *tree, struct arena *scratch)
{
	if (!settings_were_edited(settings))
		return;
	struct stamp stamp = { 0 };
	struct report report = { .arena = scratch };
	char *problem = NULL;
	if (read_and_apply(settings, tree, &stamp, &report)) {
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
