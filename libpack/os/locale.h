/* A UTF-8 locale, for libraries that convert names by the current one. NetBSD has no locale per
 * thread, so outside Linux it is set for the whole process. */
#ifndef OS_LOCALE_H
#define OS_LOCALE_H

#include <stdbool.h>

/* Call it before any thread is started. */
void os_locale_init(void);
/* Whether the system has C.UTF-8. Without it the next two do nothing. */
bool os_has_utf8_locale(void);
/* Text is UTF-8 on this thread from here to os_utf8_end(). */
void os_utf8_begin(void);
void os_utf8_end(void);

#endif
