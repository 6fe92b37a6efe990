/* Running a program so that nothing which it starts outlives it. */
#ifndef RUN_SUPERVISOR_H
#define RUN_SUPERVISOR_H

#include <sys/types.h>

/* For a new child of `parent`, with every signal blocked. It forks again, and returns only in that
 * second child, which is to become the program. The first waits until the program has ended, it
 * gets SIGTERM, or `parent` is gone. Then it ends all that the program has started, and exits with
 * the status that a shell would give.
 *
 * They have a session of their own, so Ctrl-C reaches only packctl: a game that exits cleanly on it
 * is not taken for one that works. */
void supervise(pid_t parent);
/* The status that a shell gives for one of waitpid(). */
int shell_status(int status);

#endif
