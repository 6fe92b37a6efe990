#include "cli/run/tree_source.h"

#include "cli/core/params.h"
#include "cli/support/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct flag flag_base = {
	.name = "--base",
	.value = { .label = "DIR", .type = VALUE_FOLDER },
	.help = "put a game's own data, in DIR, under the packs",
};

const char *base_folder(const struct invocation *call)
{
	const char *given = flag_value(call, &flag_base);
	char real[PATH_MAX];
	if (!given)
		return NULL;
	if (!realpath(keep_printf("%s/", given), real))
		fail(PACK_ERROR_USAGE,
		     "cannot use %s as the base: %s\n  try: giving --base the folder of the game's "
		     "data",
		     given, strerror(errno));
	return keep_printf("%s", real);
}

/* Resolves as much of an absolute path as exists. */
static const char *resolved(const char *path)
{
	char real[PATH_MAX];
	const char *slash = strrchr(path, '/');
	if (realpath(path, real))
		return keep_printf("%s", real);
	if (!slash || slash == path)
		return path;
	return keep_printf("%s%s", resolved(keep_printf("%.*s", (int)(slash - path), path)), slash);
}

const char *target_folder(const char *folder)
{
	return resolved(absolute_path(folder));
}

struct target {
	const char *folder, *action;
};

static void refuse_holding(const struct target *target, const char *what, const char *path)
{
	if (*path == '/' && path_is_within(resolved(path), target->folder))
		fail(PACK_ERROR_REFUSED, "cannot %s %s: it has %s %s\n  try: another folder",
		     target->action, target->folder, what, path);
}

/* packd passes over a folder whose name starts with a dot. */
static void refuse_overlap(const struct target *target, const char *what, const char *path)
{
	const char *real = resolved(path);
	if (*real && path_is_within(target->folder, real) &&
	    !strstr(target->folder + strlen(real), "/."))
		fail(PACK_ERROR_REFUSED,
		     "cannot %s %s: packd would take its files for part of %s %s\n"
		     "  try: a folder outside it, or one whose name starts with a dot",
		     target->action, target->folder, what, path);
	refuse_holding(target, what, path);
}

void check_target(pack_client *client, const char *folder, const char *action)
{
	const struct target target = { folder, action };
	if (access(keep_printf("%s/", folder), F_OK) != 0 && errno == ENOTDIR)
		fail(PACK_ERROR_REFUSED,
		     "cannot %s %s: a file is in the way\n  try: another folder", action, folder);
	const cJSON *status = session_call(client, "status", NULL), *each;
	const cJSON *roots = member(status, "roots");
	cJSON_ArrayForEach (each, roots)
		if (cJSON_IsString(each))
			refuse_overlap(&target, "the root", each->valuestring);
	refuse_holding(&target, "the settings", member_text(status, "config"));
	refuse_holding(&target, "packd's state", member_text(status, "state"));
	refuse_holding(&target, "packd's socket", member_text(status, "socket"));
	refuse_holding(&target, "the link folder", member_text(status, "links"));
	/* A link in a root may lead anywhere. */
	const cJSON *packs = member(session_call(client, "list", NULL), "packs");
	cJSON_ArrayForEach (each, packs)
		if (strcmp(member_text(each, "state"), "missing") != 0)
			refuse_overlap(&target, "the pack", member_text(each, "path"));
}

static void release_tree(void *tree)
{
	merged_release(tree);
}

const struct merged_tree *current_tree(pack_client *client, const char *base, const char *target)
{
	pack_error error;
	pack_view *view = pack_view_acquire(client, &error);
	const struct base layer = { .path = base, .skipped = target };
	struct merged_tree *tree = view ? merged_create(view, base ? &layer : NULL, &error) : NULL;
	if (!tree)
		fail_with(&error);
	return keep(tree, release_tree);
}

void warn_of_left_out(const struct merged_tree *tree)
{
	pack_error error;
	if (merged_has_gaps(tree, &error))
		notice("%s", error.message);
}
