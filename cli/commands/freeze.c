#include "cli/commands/commands.h"
#include "cli/core/params.h"

#include <string.h>

static const struct flag flag_compress = {
	.name = "--compress",
	.value = { .param = "compress" },
	.help = "deflate the files; the bytes then depend on zlib too",
};

static int run_freeze(const struct invocation *call)
{
	const char *output = flag_value(call, &flag_output);
	if (!output || output[strlen(output) - 1] == '/')
		fail_for_usage(call->command,
		               "freeze needs the name of a file, as in -o game.frozen");
	if (strcmp(output, "-") == 0)
		fail_for_usage(call->command, "freeze cannot write to standard output");
	cJSON *params = params_of(call);
	put_text(params, "output", require_utf8(absolute_path(output)));
	const cJSON *result = session_call(session_open(call), "freeze", params);
	const int status = print_result(call, result);
	remark(keep_printf("%s %s with %s",
	                   flag_value(call, &flag_dry_run) ? "would freeze" : "froze",
	                   counted(member_count(result, "packs"), "pack"),
	                   counted(member_count(result, "files"), "file")));
	return status;
}

const struct command freeze_command = {
	.name = "freeze",
	.group = GROUP_PIN,
	.summary = "write the loaded packs as one file for a shipped game",
	.details =
		"A game opens it with pack_view_open(), and needs no packd. The same packs always "
		"give the same bytes.",
	.examples = { "freeze -o game.frozen", "freeze -f packs.lock -o dist/game.frozen" },
	.mistaken_for = "bundle ship",
	.flags = { { &flag_output, "the file to write" },
	           { &flag_file, "freeze what a list or lock gives, instead of the order" },
	           { &flag_compress, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
	.run = run_freeze,
};
