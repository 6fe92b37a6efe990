#include "cli/commands/repositories.h"

/* A dry run cannot apply a lock to packs that it has not fetched. */
static bool only_fetches(const struct invocation *call, const cJSON *result)
{
	return flag_value(call, &flag_fresh) ||
	       (flag_value(call, &flag_dry_run) && cJSON_GetArraySize(member(result, "paths")));
}

static void print_sync(const struct invocation *call, const cJSON *result)
{
	if (only_fetches(call, result))
		print_rows(&(struct table_layout)LAYOUT_PATHS("paths"), result);
	else
		print_fetched_changes(call, result);
}

static int run_sync(const struct invocation *call)
{
	cJSON *params = params_of(call),
	      *change = params_only(params, (const char *[]){ "dry_run", NULL });
	put(change, "list", cJSON_Duplicate(member(params, "lock"), true));
	agent_start(NULL);
	pack_client *client = session_open(call);
	cJSON *result = call_fetch(client, call, params);
	if (!only_fetches(call, result))
		change_after_fetch(client, result, "apply", change);
	return print_result(call, result);
}

const struct command sync_command = {
	.name = "sync",
	.group = GROUP_SHARE,
	.summary = "fetch the packs that a lock pins, and apply it",
	.details = "The LOCK is packs.lock unless one is given. With --fresh it only fetches. If "
		   "all the packs are there, it makes no request.",
	.examples = { "sync", "--fresh sync other.lock" },
	.mistaken_for = "fetch pull",
	.operands = { { .label = "LOCK",
	                .type = VALUE_FILE,
	                .param = "lock",
	                .optional = true,
	                .fallback = "packs.lock" } },
	.flags = { { &flag_from, NULL }, { &flag_offline, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order is what the lock says"),
	.print = print_sync,
	.run = run_sync,
};
