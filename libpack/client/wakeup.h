/* One descriptor that stands for several sockets and a timer, whichever of them come and go. */
#ifndef CLIENT_WAKEUP_H
#define CLIENT_WAKEUP_H

#include "libpack/common/error.h"

struct wakeup {
	int fd, timer; /* -1 until opened */
};

bool wakeup_open(struct wakeup *wakeup, pack_error *error);
void wakeup_close(struct wakeup *wakeup);
/* Wakes when the peer hangs up and, with `data`, when it sends. Closing `socket` ends that. */
bool wakeup_on_socket(const struct wakeup *wakeup, int socket, bool data, pack_error *error);
/* Wakes after that many milliseconds, in place of any earlier setting; never if negative. */
void wakeup_after(const struct wakeup *wakeup, int delay_ms);
/* Forgets what has happened so far: each thing wakes once, so deal with all of it. */
void wakeup_clear(const struct wakeup *wakeup);

#endif
