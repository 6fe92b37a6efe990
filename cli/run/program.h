/* Running the program of a command line on the loaded packs. */
#ifndef RUN_PROGRAM_H
#define RUN_PROGRAM_H

#include "cli/core/session.h"

/* The statuses are those that a shell gives; a signal's number is added to KILLED. */
enum { CANNOT_EXECUTE = 126, NO_SUCH_PROGRAM = 127, KILLED = 128 };

/* Runs call->program to its end, with its placeholders filled in for the order as it is now, and
 * returns its status. It may be called again. */
int program_run(const struct invocation *call, pack_client *client);

struct program_end {
	int status;
	bool timed_out;
	int signal; /* one of `interrupting_signals` that packctl got, or 0 */
};

/* The same as a test: its output goes to standard error, and none of its processes is left. It is
 * ended after `limit_ms` unless that is 0, and on one of those signals, which the caller catches.
 */
struct program_end program_try(const struct invocation *call, pack_client *client,
                               int64_t limit_ms);

/* So that what starts from now on finds the same packd from any folder. `environment` is the result
 * of that method. */
void pass_on_workspace(const struct invocation *call, const cJSON *environment);

#endif
