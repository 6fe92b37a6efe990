/* What packd inherits from the process that starts it. */
#ifndef SERVER_LIMITS_H
#define SERVER_LIMITS_H

#include <stdbool.h>

/* Lifts the soft limits and resets the umask, so that no client gets those of another. False if a
 * hard limit on files remains that could fail an ordinary request. */
bool limits_reset(void);

#endif
