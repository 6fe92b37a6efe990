/* One descriptor that becomes readable for any of a few sockets, or a timer. Any thread may call
 * these, and all but os_wakeup_open() and os_wakeup_add() accept NULL. */
#ifndef OS_WAKEUP_H
#define OS_WAKEUP_H

#include <stdbool.h>

struct os_wakeup;

struct os_wakeup *os_wakeup_open(void); /* or NULL */
void os_wakeup_close(struct os_wakeup *wakeup);
int os_wakeup_fd(const struct os_wakeup *wakeup); /* -1 for NULL */
/* Wakes when the peer hangs up and, with `data`, when it sends. It takes two sockets at a time. */
bool os_wakeup_add(struct os_wakeup *wakeup, int socket, bool data);
/* Call it before closing `socket`. Leaves errno alone. */
void os_wakeup_remove(struct os_wakeup *wakeup, int socket);
/* Wakes after that many milliseconds, in place of any earlier setting; never if negative. */
void os_wakeup_after(struct os_wakeup *wakeup, int delay_ms);
/* Makes the descriptor unreadable again. The caller must then handle all that has happened. */
void os_wakeup_clear(struct os_wakeup *wakeup);

#endif
