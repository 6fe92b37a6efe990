#include "cli/commands/commands.h"
#include "cli/core/agent.h"
#include "cli/core/params.h"

static const struct flag flag_trash = {
	.name = "--trash",
	.value = { .param = "trash" },
	.help = "instead, empty the trash and the caches, for good",
};

static void print_prune(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout deleted = {
		.rows = "paths",
		.columns = { { "path", COLUMN_PATH | COLUMN_RELATIVE } },
		.empty = "the trash and the caches are empty"
	};
	print_rows(flag_value(call, &flag_trash) ? &deleted : &call->command->layout, result);
	if (cJSON_GetArraySize(member(result, "packs")) && !flag_value(call, &flag_dry_run))
		remark("moved to the trash; packctl restore ID brings one back, and packctl prune "
		       "--trash frees the room");
}

static int run_prune(const struct invocation *call)
{
	cJSON *params = params_of(call);
	put_text(params, "folder", require_utf8(absolute_path(".")));
	put_cache_folder(params);
	return print_result(call, session_call(session_open(call), "prune", params));
}

const struct command prune_command = {
	.name = "prune",
	.group = GROUP_AUTHOR,
	.summary = "move old versions that nothing uses to the trash",
	.details = "It takes only what packctl installed, and only if a newer version is there. It "
		   "leaves whatever a profile, a hold or packs.lock uses.",
	.examples = { "prune --dry-run", "prune", "prune --trash" },
	.mistaken_for = "gc autoremove purge",
	.flags = { { &flag_trash, NULL }, { &flag_dry_run, NULL } },
	.layout = { .rows = "packs",
	            .columns = { { "id", 0 }, { "version", 0 } },
	            .empty = "there is no old version to prune" },
	.print = print_prune,
	.run = run_prune,
};
