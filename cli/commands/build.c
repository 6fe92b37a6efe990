#include "cli/commands/commands.h"
#include "cli/core/params.h"

#include <string.h>
#include <sys/stat.h>

static bool is_folder(const cJSON *copy)
{
	struct stat status;
	return stat(member_text(copy, "path"), &status) == 0 && S_ISDIR(status.st_mode);
}

/* The folder of the pack that `spec` names; NULL if it names none. */
static const char *folder_of(pack_client *client, const char *spec)
{
	const cJSON *pack = session_call_optional(client, "info", object_with_text("spec", spec)),
		    *copy;
	const char *id = member_text(pack, "id");
	if (!pack)
		return NULL;
	struct text *paths = text_create();
	const char *folder = NULL;
	size_t count = 0;
	cJSON_ArrayForEach (copy, member(pack, "copies")) {
		if (is_folder(copy) &&
		    (same_name(id, spec) ||
		     strcmp(member_text(copy, "version"), member_text(pack, "version")) == 0)) {
			folder = member_text(copy, "path");
			text_printf(paths, "\n  %s", folder);
			count++;
		}
	}
	if (count > 1)
		fail(PACK_ERROR_REFUSED,
		     "cannot build %s: %zu folders have it%s\n  try: packctl build %s", spec, count,
		     paths->data, keep_shell_word(folder));
	if (!count)
		fail(PACK_ERROR_REFUSED,
		     "cannot build %s: %s is no folder\n  try: give the path of the pack's folder",
		     spec, member_text(pack, "path"));
	return folder;
}

static int run_build(const struct invocation *call)
{
	const char *output = flag_value(call, &flag_output);
	if (output && strcmp(output, "-") == 0)
		fail_for_usage(call->command, "build cannot write to standard output");
	cJSON *params = params_of(call);
	const char *path = require_utf8(absolute_path(output ? output : "."));
	if (output && output[strlen(output) - 1] == '/')
		path = keep_printf("%s/", path);
	put_text(params, output ? "output" : "into", path);
	pack_client *client = session_open_anywhere(call);
	const char *word = first_operand(call);
	const char *folder = looks_like_path(word) ? NULL : folder_of(client, require_utf8(word));
	put_text(params, "folder", require_utf8(absolute_path(folder ? folder : word)));
	return print_result(call, session_call(client, "build", params));
}

const struct command build_command = {
	.name = "build",
	.group = GROUP_AUTHOR,
	.summary = "check a pack's folder and make a ZIP of it",
	.details = "The same folder always gives the same bytes. The ZIP is FULLID_VERSION.pack in "
		   "the current folder.",
	.examples = { "build org.example.maps", "build packs/org.example.maps.pack -o dist/" },
	.mistaken_for = "zip pack package",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "DIR|ID", .type = VALUE_TARGET } },
	.flags = { { &flag_output, "write FILE instead, or into it if it is a folder" },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
	.run = run_build,
};
