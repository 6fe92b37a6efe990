#include "daemon/server/profiles.h"

#include "daemon/engine/history.h"
#include "daemon/index/catalog/folder.h"
#include "daemon/server/other_packd.h"
#include "daemon/server/succession.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/staged.h"
#include "daemon/support/suggest.h"
#include "libpack/common/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PROFILES_FOLDER "profiles"

/* ---- Finding them ---- */

const char *profiles_home(struct arena *arena, const struct workspace *workspace)
{
	const char *folder = workspace->state_folder;
	return workspace->profile ? path_parent(arena, path_parent(arena, folder)) : folder;
}

static const char *profiles_folder(struct arena *arena, const struct workspace *workspace)
{
	return arena_path(arena, profiles_home(arena, workspace), PROFILES_FOLDER);
}

static bool list_names(const struct workspace *workspace, bool unsaved_too, text_list *names,
                       struct report *report)
{
	struct arena *arena = report->arena;
	const char *folder = profiles_folder(arena, workspace);
	entry_list entries = { 0 };
	*names = (text_list){ 0 };
	if (!folder_list_at(arena, folder, &entries))
		return errno == ENOENT || report_errno(report, "cannot list %s", folder);
	LIST_EACH (entry, &entries)
		if (unsaved_too || history_has_saved(arena_path(arena, folder, entry->name)))
			LIST_ADD(arena, names, entry->name);
	LIST_SORT(names, compare_texts);
	return true;
}

bool profiles_list(const struct workspace *workspace, text_list *names, struct report *report)
{
	return list_names(workspace, false, names, report);
}

const struct workspace *profile_find(const struct workspace *workspace, const char *name,
                                     struct report *report)
{
	const char **roots = NEW_ARRAY(report->arena, const char *, workspace->root_count + 1);
	for (size_t i = 0; i < workspace->root_count; i++)
		roots[i] = workspace->roots[i];
	const pack_options options = { .roots = workspace->config ? NULL : roots,
		                       .config = workspace->config,
		                       .home = workspace->home,
		                       .profile = name };
	struct workspace *found = NEW(report->arena, struct workspace);
	pack_error error;
	if (!workspace_find(found, &options, &error)) {
		report_format(report, error.code, "%s", error.message);
		return NULL;
	}
	arena_own_workspace(report->arena, found);
	return found;
}

bool profile_is_unsaved(const struct workspace *workspace)
{
	return workspace->profile && !workspace->temporary &&
	       !history_has_saved(workspace->state_folder);
}

const char *profile_unknown(const struct workspace *workspace, const char *name,
                            struct arena *arena)
{
	struct suggestions near = { .key = name_of(arena, name).key };
	text_list names;
	profiles_list(workspace, &names, &(struct report){ .arena = arena });
	LIST_EACH (other, &names)
		suggestions_offer(&near, *other, name_of(arena, *other).key);
	const char *meant = suggestions_text(arena, &near);
	return arena_printf(arena, "there is no profile \"%s\"%s", name,
	                    meant ? arena_printf(arena, "; did you mean %s?", meant) : "");
}

/* ---- What they use ---- */

static void add_members(struct arena *arena, const struct state *state, version_list *used)
{
	LIST_EACH (member, &state->members) {
		LIST_ADD(arena, used, (struct used_version){ member->id.text, member->version });
		LIST_ADD(arena, used,
		         (struct used_version){ member->id.text, member_version(member) });
	}
}

static bool add_held(const struct workspace *other, version_list *used, struct report *report)
{
	const cJSON *result, *pack;
	if (!other_packd_ask(other, "list", "{\"loaded\":true}", &result, report))
		return false;
	const cJSON *packs = json_member(result, "packs");
	cJSON_ArrayForEach (pack, packs) {
		const struct used_version held = { json_get_text(pack, "id"),
			                           json_get_text(pack, "version") };
		if (held.id && held.version)
			LIST_ADD(report->arena, used, held);
	}
	return true;
}

/* A saved state is whole during a bisect too. */
bool profiles_add_used(const struct workspace *workspace, const struct snapshot *snapshot,
                       version_list *used, struct report *report)
{
	struct arena *arena = report->arena;
	text_list names;
	if (!list_names(workspace, true, &names, report))
		return false;
	LIST_ADD(arena, &names, "");
	add_members(arena, &snapshot->order, used);
	LIST_EACH (name, &names) {
		const struct workspace *each = profile_find(workspace, *name, report);
		struct state saved;
		if (!each || !history_read_saved(each->state_folder, &saved, report) ||
		    (!same_text(each->profile, workspace->profile) &&
		     !add_held(each, used, report)))
			return false;
		saved = state_bind(arena, &saved, snapshot->catalog);
		add_members(arena, &saved, used);
	}
	return true;
}

/* ---- Making and removing them ---- */

static const struct workspace *find_named(const struct workspace *workspace, const char *name,
                                          struct report *report)
{
	if (*name)
		return profile_find(workspace, name, report);
	report_format(report, PACK_ERROR_USAGE, "the name of a profile cannot be empty");
	return NULL;
}

static bool check_exists(const struct workspace *profile, struct report *report)
{
	if (history_has_saved(profile->state_folder))
		return true;
	if (!profile->profile)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "there is no order to copy: nothing has been loaded yet\n  try: "
		                   "packctl list");
	return report_fail(report, PACK_ERROR_REFUSED, "%s\n  try: packctl profile list",
	                   profile_unknown(profile, profile->profile, report->arena));
}

static bool check_unused(const struct workspace *workspace, const struct workspace *profile,
                         struct report *report)
{
	const cJSON *status;
	if (same_text(workspace->profile, profile->profile))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "this command itself uses the profile \"%s\"\n"
		                   "  try: the same without --profile or PACK_PROFILE",
		                   profile->profile);
	return other_packd_ask(profile, "status", "{}", &status, report) &&
	       (json_get_count(status, "clients", 0) <= 1 ||
	        report_fail(report, PACK_ERROR_REFUSED,
	                    "a program or a mount is using the profile \"%s\"\n  try: the same "
	                    "once that has ended",
	                    profile->profile));
}

/* Beside a profile's folder, under a name that no profile can have. */
static const char *hidden_folder(struct arena *arena, const struct workspace *profile)
{
	return arena_printf(arena, "%s/.%s", profiles_folder(arena, profile), profile->profile);
}

/* The rename is the commit point. What is left after it is removed with the next of this name. */
static bool remove_folders(const struct workspace *profile, struct report *report)
{
	const char *hidden = hidden_folder(report->arena, profile);
	const char *runtime = path_parent(report->arena, profile->socket);
	other_packd_stop(profile);
	if (!remove_tree(AT_FDCWD, hidden) ||
	    (rename(profile->state_folder, hidden) != 0 && errno != ENOENT))
		return report_errno(report, "cannot remove %s", profile->state_folder);
	remove_tree(AT_FDCWD, hidden);
	remove_tree(AT_FDCWD, profile->cache_folder);
	rmdir(runtime);
	return true;
}

bool profile_remove(const struct workspace *workspace, const char *name, bool dry_run,
                    struct report *report)
{
	const struct workspace *profile = find_named(workspace, name, report);
	/* One that does not exist may still have a link folder. */
	return profile &&
	       (access(profile->state_folder, F_OK) == 0 || check_exists(profile, report)) &&
	       check_unused(workspace, profile, report) &&
	       (dry_run || remove_folders(profile, report));
}

bool profile_copy(const struct workspace *workspace, const char *from, const char *to, bool dry_run,
                  struct report *report)
{
	const struct workspace *source = from ? find_named(workspace, from, report) : workspace;
	const struct workspace *target = source ? find_named(workspace, to, report) : NULL;
	if (!target || !check_exists(source, report))
		return false;
	if (strcmp(source->state_folder, target->state_folder) == 0)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "cannot copy the profile \"%s\" to itself\n  try: another name "
		                   "for the copy",
		                   to);
	if (history_has_saved(target->state_folder))
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"there is a profile \"%s\" already\n  try: packctl profile remove %s", to,
			shell_word(report->arena, to));
	if (!check_unused(workspace, target, report))
		return false;
	if (dry_run)
		return true;
	const char *staged = hidden_folder(report->arena, target);
	if (remove_folders(target, report) && history_copy(source->state_folder, staged, report) &&
	    (rename(staged, target->state_folder) == 0 ||
	     report_errno(report, "cannot make %s", target->state_folder)))
		return sync_parent(target->state_folder) ||
		       report_errno(report, "the change was made, but may not outlast a power cut");
	remove_tree(AT_FDCWD, staged);
	return false;
}

/* Removes the files, and then the folder and the one of profiles above it, if they are empty. */
static void discard_folder(const char *folder, const char *const *files)
{
	char path[PATH_MAX];
	for (; *files; files++)
		if (snprintf(path, sizeof path, "%s/%s", folder, *files) < PATH_MAX)
			unlink(path);
	snprintf(path, sizeof path, "%.*s", (int)(path_name(folder) - folder - 1), folder);
	rmdir(folder);
	if (strcmp(path_name(path), PROFILES_FOLDER) == 0)
		rmdir(path);
}

void profile_discard(const struct workspace *workspace)
{
	char runtime[PATH_MAX];
	snprintf(runtime, sizeof runtime, "%.*s",
	         (int)(path_name(workspace->socket) - workspace->socket - 1), workspace->socket);
	rmdir(runtime);
	discard_folder(workspace->cache_folder, (const char *[]){ "index", NULL });
	discard_folder(
		workspace->state_folder,
		(const char *[]){ WORKSPACE_FILE, LOG_FILE, FOLLOWERS_FILE, LOCK_FILE, NULL });
}
