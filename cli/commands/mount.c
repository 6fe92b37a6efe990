#include "cli/commands/commands.h"
#include "cli/run/copy.h"
#include "cli/run/mounts.h"
#include "cli/run/program.h"
#include "cli/run/tree_source.h"

#include <dirent.h>
#include <unistd.h>

static bool has_files(const char *folder)
{
	DIR *listing = opendir(folder);
	size_t count = 0;
	while (listing && count <= 2 && readdir(listing))
		count++;
	if (listing)
		closedir(listing);
	return count > 2; /* "." and ".." */
}

static pid_t start_helper(const char *folder, const char *base)
{
	const bool existed = access(folder, F_OK) == 0;
	if (!make_folders(folder, 0777))
		fail_to_copy_to(folder);
	const char *reason;
	const struct mount_helper *helper = mount_start(folder, base, false, &reason);
	if (helper)
		return helper->pid;
	if (!existed)
		rmdir(folder);
	fail(PACK_ERROR_IO,
	     "cannot mount on %s, since FUSE is absent or not allowed here:\n  %s\n"
	     "  try: packctl export DIR, or {tree} in packctl run, which need no FUSE",
	     folder, reason);
}

static int run_mount(const struct invocation *call)
{
	const char *folder = target_folder(first_operand(call));
	if (flag_value(call, &flag_fresh))
		fail(PACK_ERROR_USAGE, "a mount outlasts its command, and --fresh does not\n"
		                       "  try: {tree} in packctl --fresh run");
	if (mount_find(folder))
		fail(PACK_ERROR_REFUSED, "%s is mounted already\n  try: packctl unmount %s", folder,
		     keep_shell_word(folder));
	const char *base = base_folder(call);
	pack_client *client = session_open(call);
	check_target(client, folder, "mount on");
	if (path_is_within(target_folder(os_temporary_folder()), folder))
		fail(PACK_ERROR_REFUSED,
		     "cannot mount on %s: it has the temporary folder\n  try: another folder",
		     folder);
	cJSON *result = object_with_text("path", folder);
	if (!base && has_files(folder))
		put_notice(result,
		           "the mount hides the folder's own files\n"
		           "  try: naming the folder as --base too, to keep them under the packs");
	if (!flag_value(call, &flag_dry_run)) {
		pass_on_workspace(call, session_call(client, "environment", NULL));
		const pid_t helper = start_helper(folder, base);
		put_count(result, "pid", (uint64_t)helper);
		put_notice(result,
		           "it stays mounted until packctl unmount, the end of its helper "
		           "(process %ld) or a reboot",
		           (long)helper);
	}
	return print_result(call, result);
}

const struct command mount_command = {
	.name = "mount",
	.group = GROUP_FILES,
	.summary = "show the merged tree as a read-only folder, by FUSE",
	.details =
		"It follows the order and the disk, and takes names in any letter case. The base "
		"may be DIR itself.",
	.examples = { "mount merged", "mount game/data --base game/data" },
	.operands = { { .label = "DIR", .type = VALUE_FOLDER } },
	.flags = { { &flag_base, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS(NULL),
	.run = run_mount,
};
