/* packd's log, on standard error: one line a message, from any thread. */
#ifndef SUPPORT_LOG_H
#define SUPPORT_LOG_H

#include "libpack/common/error.h"

/* The values are syslog's priorities. */
enum log_level {
	LOG_LEVEL_ERROR = 3,
	LOG_LEVEL_WARNING = 4,
	LOG_LEVEL_INFO = 6,
	LOG_LEVEL_DEBUG = 7
};

/* Picks the form that suits where standard error now leads: a terminal, journald or a file. */
void log_open(enum log_level most_detail);
/* Has standard error lead to the end of a file. Failing that, it stays as it is. */
void log_to_file(const char *path);
/* Moves that file to PATH.old once it has grown large. */
void log_rotate(void);
PRINTF_LIKE(2) void log_message(enum log_level level, const char *format, ...);

#endif
