#include "cli/commands/commands.h"
#include "cli/core/params.h"

#include <string.h>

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
