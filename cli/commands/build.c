#include "cli/commands/commands.h"
#include "cli/core/params.h"

#include <string.h>
#include <sys/stat.h>

static bool names_folder(const char *path)
{
	struct stat status;
	return path[strlen(path) - 1] == '/' ||
	       (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static int run_build(const struct invocation *call)
{
	const char *output = flag_value(call, &flag_output);
	if (!output)
		output = "./";
	if (strcmp(output, "-") == 0)
		fail_for_usage(call->command, "build cannot write to standard output");
	cJSON *params = params_of(call);
	put_text(params, names_folder(output) ? "into" : "output",
	         require_utf8(absolute_path(output)));
	return print_result(call, session_call(session_open_anywhere(call), "build", params));
}

const struct command build_command = {
	.name = "build",
	.group = GROUP_AUTHOR,
	.summary = "check a pack's folder and make a ZIP of it",
	.details = "The same folder always gives the same bytes. The ZIP is FULLID_VERSION.pack in "
		   "the current folder.",
	.examples = { "build packs/org.example.maps.pack",
	              "build packs/org.example.maps.pack -o dist/" },
	.mistaken_for = "zip pack package",
	.operands = { { .label = "DIR", .type = VALUE_FOLDER, .param = "folder" } },
	.flags = { { &flag_output, "write FILE instead, or into it if it is a folder" },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
	.run = run_build,
};
