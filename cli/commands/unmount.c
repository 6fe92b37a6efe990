#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/run/mounts.h"
#include "cli/run/tree_source.h"

#include <string.h>

/* The folder itself is looked at last, since that waits for a helper that has been stopped. */
static const char *mounted_folder(const char *given)
{
	const char *path = absolute_path(given), *name = strrchr(path, '/');
	const char *parent =
		name > path ? target_folder(keep_printf("%.*s", (int)(name - path), path)) : "";
	path = keep_printf("%s%s", parent, name);
	return mount_find(path) ? path : target_folder(given);
}

static int run_unmount(const struct invocation *call)
{
	const char *folder = mounted_folder(first_operand(call));
	const pid_t helper = mount_find(folder);
	if (!helper && !mount_was_cleared(folder))
		fail(PACK_ERROR_NOT_FOUND,
		     "packctl has no mount on %s for this user and TMPDIR\n"
		     "  try: fusermount3 -u %s, if something is mounted there",
		     folder, keep_shell_word(folder));
	if (helper && !flag_value(call, &flag_dry_run))
		mount_stop(folder, helper);
	return print_result(call, object_with_text("path", folder));
}

const struct command unmount_command = {
	.name = "unmount",
	.group = GROUP_FILES,
	.summary = "end a mount of the merged tree",
	.details = "It ends at once, also if a program still uses it.",
	.examples = { "unmount merged" },
	.mistaken_for = "umount",
	.operands = { { .label = "DIR", .type = VALUE_FOLDER } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS(NULL),
	.run = run_unmount,
};
