#include "cli/commands/commands.h"

static int run_stop(const struct invocation *call)
{
	pack_error error = { .code = PACK_ERROR_NOT_FOUND };
	pack_client *client =
		flag_value(call, &flag_fresh) ? NULL : session_try(call, PACK_NO_START, &error);
	if (!client && error.code != PACK_ERROR_NOT_FOUND)
		fail_with(&error);
	const bool dry_run = flag_value(call, &flag_dry_run);
	if (client && !dry_run)
		session_call(client, "stop", NULL);
	if (output_form() == FORM_JSON)
		text_add(out, client ? "{\"stopped\":true}\n" : "{\"stopped\":false}\n");
	remark(!client   ? "packd is not running"
	       : dry_run ? "packd would stop"
	                 : "packd has stopped");
	return STATUS_DONE;
}

const struct command stop_command = {
	.name = "stop",
	.group = GROUP_DAEMON,
	.summary = "end this workspace's packd",
	.details = "The load order is saved, and the next command starts packd again.",
	.examples = { "stop" },
	.mistaken_for = "quit exit kill shutdown restart",
	.flags = { { &flag_dry_run, NULL } },
	.run = run_stop,
};
