/* packctl: parses flags, calls libpack, prints. See packctl(1). */
#include "cli/command_table.h"
#include "cli/core/complete.h"
#include "cli/core/help.h"
#include "cli/core/session.h"
#include "cli/core/short_ids.h"
#include "cli/run/mounts.h"

#include <errno.h>
#include <string.h>

static int run(const struct invocation *call)
{
	if (flag_value(call, &flag_version)) {
		print_version();
		return STATUS_DONE;
	}
	if (flag_value(call, &flag_help) && (call->command || !call->name)) {
		print_help(command_table, call->command);
		return STATUS_DONE;
	}
	arguments_check(call);
	if (!call->command) {
		print_overview(command_table);
		return STATUS_DONE;
	}
	mounts_clear_dead();
	const char *unreachable = enter_folders(call);
	if (unreachable)
		fail(PACK_ERROR_USAGE, "cannot enter %s: %s\n  try: giving -C a folder that exists",
		     unreachable, strerror(errno));
	short_ids_expand(call);
	return call->command->run ? call->command->run(call) : run_plain(call);
}

int main(int count, char **words)
{
	if (count < 1)
		return STATUS_USAGE;
	memory_on_failure(print_out_of_memory);
	if (count > 1 && strcmp(words[1], "--complete") == 0) {
		output_open(false);
		finish(run_completion(command_table, words + 2, (size_t)count - 2));
	}
	const struct invocation call = arguments_parse(command_table, words + 1);
	output_open(flag_value(&call, &flag_json));
	finish(run(&call));
}
