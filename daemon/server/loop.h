/* The one event loop: connections, file changes, finished work, signals and time. */
#ifndef SERVER_LOOP_H
#define SERVER_LOOP_H

#include "daemon/server/daemon.h"

/* Holds back the signals that end packd until the loop runs. Call it before any thread starts. */
void loop_block_signals(void);
/* Serves until packd is to stop, and then finishes what is under way. Takes over `starter`, the
 * first connection, unless that is -1. */
bool loop_run(struct daemon *daemon, int starter, pack_error *error);

#endif
