/* This process, and others. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "libpack/os/system.h"

#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/types.h>

/* The posix_spawn() flag for a new session. Where it is 0, the child has to call setsid(). */
#if OS_LINUX
#define OS_SPAWN_NEW_SESSION POSIX_SPAWN_SETSID
#else
#define OS_SPAWN_NEW_SESSION 0
extern char **environ; /* NOLINT(readability-redundant-declaration): no header has it on the BSDs */
#endif

/* The file that this process runs. */
bool os_program_path(char path[PATH_MAX]);
/* Closes `first` and every descriptor above it. */
void os_close_from(int first);
/* A descriptor that is readable once that process has exited; -1 where there is no such thing. */
int os_process_open(pid_t pid);
/* Waits, for at most that long, until a process that is not our child has exited. */
void os_await_exit(pid_t pid, int limit_ms);
/* Has descendants whose parents end become our children. Only Linux does. */
void os_adopt_orphans(void);
/* Signals such children, but for those in the process group `spared`. */
void os_signal_children(int number, pid_t spared);

#endif
