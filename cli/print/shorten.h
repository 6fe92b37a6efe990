/* Shortening ids and paths to fit a line, so that those on one screen can still be told apart. */
#ifndef PRINT_SHORTEN_H
#define PRINT_SHORTEN_H

#include <stddef.h>

struct shortener;

/* `names` are all that will be shown, escaped; they may repeat. It sorts and borrows the array. */
struct shortener *shortener_create(const char **names, size_t count);
/* One of those names within `room` cells: "...monsters.imp" or, if another ends so too, the part
 * that differs and the end, "high...imp". Valid until the next call. */
const char *shortened(struct shortener *shortener, const char *name, size_t room);

#endif
