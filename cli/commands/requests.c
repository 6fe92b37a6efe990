/* Commands that are plain but for how their request is made. */
#include "cli/commands/commands.h"
#include "cli/help.h"
#include "cli/params.h"
#include "cli/paths.h"

#include <string.h>
#include <sys/stat.h>

int run_unload(const struct invocation *call)
{
	if (!call->operand_count == !flag_value(call, FLAG_ALL))
		fail_for_usage(call->command, "unload needs either ids or --all");
	return run_plain(call);
}

int run_check(const struct invocation *call)
{
	bool only_paths = call->operand_count > 0;
	for (size_t i = 0; i < call->operand_count; i++)
		only_paths = only_paths && looks_like_path(call->operands[i]);
	const cJSON *params = params_of(call);
	pack_client *client = only_paths ? session_open_anywhere(call) : session_open(call);
	return present(call, session_call(client, "check", params));
}

static bool names_folder(const char *path)
{
	struct stat status;
	return path[strlen(path) - 1] == '/' ||
	       (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

int run_build(const struct invocation *call)
{
	const char *output = flag_value(call, FLAG_OUTPUT);
	if (!output)
		output = "./";
	if (strcmp(output, "-") == 0)
		fail_for_usage(call->command, "build cannot write to standard output");
	cJSON *params = params_of(call);
	put_text(params, names_folder(output) ? "into" : "output", sendable(absolute_path(output)));
	return present(call, session_call(session_open_anywhere(call), "build", params));
}

int run_stop(const struct invocation *call)
{
	pack_error error = { .code = PACK_ERROR_NOT_FOUND };
	pack_client *client =
		flag_value(call, FLAG_FRESH) ? NULL : session_try(call, PACK_NO_START, &error);
	if (!client && error.code != PACK_ERROR_NOT_FOUND)
		fail_with(&error);
	const bool dry_run = flag_value(call, FLAG_DRY_RUN);
	if (client && !dry_run)
		session_call(client, "stop", NULL);
	if (output_form() == FORM_JSON)
		text_add(out, client ? "{\"stopped\":true}\n" : "{\"stopped\":false}\n");
	remark(!client   ? "packd is not running"
	       : dry_run ? "packd would stop"
	                 : "packd has stopped");
	return STATUS_DONE;
}

int run_help(const struct invocation *call)
{
	const char *name = first_operand(call);
	if (name && !command_find(name))
		fail_for_command(name);
	print_help(name ? command_find(name) : NULL);
	return STATUS_DONE;
}
