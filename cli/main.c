/* packctl: parses flags, calls libpack, prints. See packctl(1). */
#include "cli/commands/commands.h"
#include "cli/help.h"

#include <errno.h>
#include <string.h>

static int run(const struct invocation *call)
{
	if (flag_value(call, FLAG_VERSION)) {
		print_version();
		return STATUS_DONE;
	}
	if (flag_value(call, FLAG_HELP) && (call->command || !call->name)) {
		print_help(call->command);
		return STATUS_DONE;
	}
	arguments_check(call);
	if (!call->command) {
		print_overview();
		return STATUS_DONE;
	}
	const char *closed = enter_folders(call);
	if (closed)
		fail(PACK_ERROR_USAGE, "cannot enter %s: %s\n  try: giving -C a folder that exists",
		     closed, strerror(errno));
	return call->command->run ? call->command->run(call) : run_plain(call);
}

int main(int count, char **words)
{
	if (count < 1)
		return STATUS_USAGE;
	if (count > 1 && strcmp(words[1], "--complete") == 0) {
		output_open(false);
		finish(run_completion(words + 2, (size_t)count - 2));
	}
	const struct invocation call = arguments_parse(words + 1);
	output_open(flag_value(&call, FLAG_JSON));
	finish(run(&call));
}
