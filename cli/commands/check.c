#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/support/paths.h"

#include <string.h>

static const struct flag flag_strict = {
	.name = "--strict",
	.value = { .param = "strict" },
	.help = "fail on warnings too",
};

static void print_problem(const cJSON *problem)
{
	const char *severity = member_text(problem, "severity");
	const char *file = escaped(shorten_paths(member_text(problem, "file")));
	const unsigned long long line = member_count(problem, "line");
	text_add_styled(out, BOLD,
	                line ? keep_printf("%s:%llu:", file, line) : keep_printf("%s:", file));
	text_add(out, " ");
	text_add_styled(out, strcmp(severity, "error") == 0 ? RED : YELLOW,
	                keep_printf("%s:", escaped(severity)));
	text_add(out, " ");
	add_message(out, shorten_paths(member_text(problem, "message")), 0, SIZE_MAX);
}

static void print_problems(const struct invocation *call, const cJSON *result)
{
	(void)call;
	const cJSON *problem;
	cJSON_ArrayForEach (problem, member(result, "problems")) {
		print_problem(problem);
		if (!output_flush_if_full())
			return;
	}
	const uint64_t errors = member_count(result, "errors");
	const uint64_t warnings = member_count(result, "warnings");
	remark(keep_printf("checked %s: %s", counted(member_count(result, "packs"), "pack"),
	                   errors || warnings ? keep_printf("%s, %s", counted(errors, "error"),
	                                                    counted(warnings, "warning"))
	                                      : "no problems"));
	if ((uint64_t)cJSON_GetArraySize(member(result, "problems")) < errors + warnings)
		remark("repeated warnings are given once; --json lists them all");
}

static int run_check(const struct invocation *call)
{
	bool only_paths = call->operand_count > 0;
	for (size_t i = 0; i < call->operand_count; i++)
		only_paths = only_paths && looks_like_path(call->operands[i]);
	cJSON *params = params_of(call);
	pack_client *client = only_paths ? session_open_anywhere(call) : session_open(call);
	if (output_form() == FORM_JSON)
		return print_result(call, session_call(client, "check", params));
	return print_result(call, session_call_preferring(client, "check", params, "fold"));
}

const struct command check_command = {
	.name = "check",
	.group = GROUP_AUTHOR,
	.summary = "find mistakes in packs, without loading them",
	.details = "With no argument it checks the whole workspace. A PATH needs no workspace. The "
		   "status is 1 if there are errors.",
	.examples = { "check", "check packs/org.example.maps.pack --strict",
	              "check net.dengine.client" },
	.mistaken_for = "lint validate doctor",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "PATH|SPEC",
	                .type = VALUE_TARGET,
	                .param = "targets",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_strict, NULL } },
	.print = print_problems,
	.run = run_check,
};
