#include "daemon/server/succession.h"

#include "daemon/engine/history.h"
#include "daemon/index/catalog/config.h"
#include "daemon/server/other_packd.h"
#include "daemon/support/log.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static text_list paths_in(struct arena *arena, const char *identity)
{
	text_list paths = { 0 };
	for (size_t length; *identity; identity += length + (identity[length] == ':')) {
		const char *end = strstr(identity, ":/");
		length = end ? (size_t)(end - identity) : strlen(identity);
		LIST_ADD(arena, &paths, arena_slice(arena, identity, length));
	}
	return paths;
}

/* As real paths. None if `path` is no packd.conf. */
static text_list roots_of_config(struct arena *arena, const char *path)
{
	struct config config;
	struct stat status;
	char real[PATH_MAX];
	if (*path != '/' || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !config_read(path, &config, &(struct report){ .arena = arena }))
		return (text_list){ 0 };
	LIST_EACH (root, &config.roots)
		if (realpath(*root, real))
			*root = arena_text(arena, real);
	return config.roots;
}

bool config_names_roots(struct arena *arena, const char *identity, const char *roots)
{
	const text_list named = roots_of_config(arena, identity), asked = paths_in(arena, roots);
	struct map known = { 0 };
	LIST_EACH (root, &named)
		map_add(arena, &known, *root);
	LIST_EACH (root, &asked)
		if (!map_has(&known, *root))
			return false;
	return asked.count > 0;
}

static bool is_gone(struct arena *arena, const char *identity)
{
	const text_list paths = paths_in(arena, identity);
	LIST_EACH (path, &paths)
		if (access(*path, F_OK) == 0 || errno != ENOENT)
			return false;
	return true;
}

bool workspace_succeeds(struct arena *arena, const char *identity, const char *owner)
{
	return config_names_roots(arena, identity, owner) ||
	       (is_gone(arena, owner) && !is_gone(arena, identity));
}

static void free_workspace(void *workspace)
{
	workspace_free(workspace);
}

void arena_own_workspace(struct arena *arena, struct workspace *workspace)
{
	arena_defer(arena, free_workspace, workspace);
}

bool workspace_inherit(const struct workspace *workspace, struct report *report)
{
	struct arena *arena = report->arena;
	const text_list roots = roots_of_config(arena, workspace->config);
	const char **tried = NEW_ARRAY(arena, const char *, roots.count + 1);
	/* All of the roots, or else each alone. */
	for (size_t turn = 0; roots.count && turn <= roots.count; turn++) {
		struct workspace *former = NEW(arena, struct workspace);
		pack_error error;
		memset(tried, 0, roots.count * sizeof *tried);
		memcpy(tried, roots.at + (turn ? turn - 1 : 0),
		       (turn ? 1 : roots.count) * sizeof *tried);
		if (!workspace_find_like(former, workspace, tried, NULL, &error))
			return report_error(report, &error);
		arena_own_workspace(arena, former);
		if (access(former->state_folder, R_OK) != 0)
			continue;
		other_packd_stop(former);
		log_message(LOG_LEVEL_INFO, "taking the saved order of %s", former->identity);
		return history_copy(former->state_folder, workspace->state_folder, report);
	}
	return true;
}
