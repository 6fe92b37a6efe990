#include "cli/commands/repositories.h"

static int run_upgrade(const struct invocation *call)
{
	cJSON *params = params_of(call);
	cJSON *change = params_only(params, (const char *[]){ "specs", NULL });
	put_true(params, "upgrade");
	agent_start(NULL);
	pack_client *client = session_open(call);
	cJSON *result = call_fetch(client, call, params);
	put(change, "skip", cJSON_Duplicate(member(result, "yanked"), true));
	if (!flag_value(call, &flag_dry_run))
		change_after_fetch(client, result, "upgrade", change);
	return print_result(call, result);
}

const struct command upgrade_command = {
	.name = "upgrade",
	.group = GROUP_SHARE,
	.summary = "switch loaded packs to the newest versions that fit",
	.details = "It takes them from disk or the repositories, with their dependencies, and "
		   "keeps each in its place. Without an ID it upgrades all. The old copies stay, "
		   "so undo takes it back.",
	.examples = { "upgrade", "upgrade org.example.maps --dry-run" },
	.mistaken_for = "update",
	.short_ids = SHORT_IDS_ALWAYS,
	.operands = { { .label = "ID",
	                .type = VALUE_LOADED,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_from, NULL },
	           { &flag_allow_plugins, NULL },
	           { &flag_offline, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("nothing newer fits"),
	.print = print_fetched_changes,
	.run = run_upgrade,
};
