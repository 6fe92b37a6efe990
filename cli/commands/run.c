#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/run/preload.h"
#include "cli/run/program.h"
#include "cli/run/tree_source.h"

/* Returns the holds, as packd describes them. */
static const cJSON *hold(pack_client *client, cJSON *params)
{
	put_true(params, "last");
	const cJSON *result = session_call(client, "hold", params);
	print_notices(member(result, "notices"));
	return member(result, "holds");
}

/* Disconnecting would release them too, but the next command might run before the links are
 * updated. */
static void release(pack_client *client, const cJSON *holds)
{
	if (!holds || !*member_text(session_call_optional(client, "status", NULL), "links"))
		return;
	cJSON *params = keep_object();
	const cJSON *each;
	cJSON_ArrayForEach (each, holds)
		put_text(member_array(params, "specs"), NULL, member_text(each, "specs"));
	session_call_optional(client, "release", params);
}

static int run_program(const struct invocation *call)
{
	cJSON *params = params_of(call);
	pack_client *client = session_open(call);
	const cJSON *holds =
		call->operand_count || flag_value(call, &flag_file) ? hold(client, params) : NULL;
	const int status = program_run(call, client);
	release(client, holds);
	return status;
}

const struct command run_command = {
	.name = "run",
	.group = GROUP_ORDER,
	.summary = "hold packs loaded while a program runs",
	.details = "The packs go last, so they win, and are let go when the program ends. The "
		   "saved order is not touched. The program gets this workspace through its "
		   "environment, and the exit status is its own. An argument {ids}, {specs} or "
		   "{paths} becomes each loaded pack in order, {files:GLOB} a real path for each "
		   "match, {links} a link folder, and {tree} the merged tree as a folder.",
	.examples = { "run org.example.drones -- ./game",
	              "run -- chocolate-doom -file '{files:*.wad}'",
	              "--fresh run -f packs.lock -- make check" },
	.mistaken_for = "exec hold",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "SPEC",
	                .type = VALUE_PACK,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_file, NULL },
	           { &flag_with, NULL },
	           { &flag_without, NULL },
	           { &flag_no_recommends, NULL },
	           { &flag_base, "put a game's own data, in DIR, under {tree}" },
	           { &flag_physfs, NULL } },
	.takes_program = true,
	.run = run_program,
};
