/* Arenas: memory that is freed all at once.
 *
 * Arena allocations are checked in one place and never return NULL. When memory runs out they
 * escape to the thread's innermost attempt(), which returns false. So code that uses an arena keeps
 * every other resource in one too (arena_defer), or has its own attempt() to clean up after.
 */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "libpack/common/buffer.h"

#include <stdarg.h>

/* Start with { 0 }. May be moved by assignment. */
struct arena {
	struct arena_chunk *chunks;
	struct arena_cleanup *cleanups;
	char *next, *end;
	size_t size; /* bytes taken from malloc */
};

/* Runs `work`; false if it ran out of memory. */
bool attempt(void (*work)(void *context), void *context);
_Noreturn void out_of_memory(void);

void *arena_alloc(struct arena *arena, size_t count, size_t size); /* zeroed */
#define NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_text(struct arena *arena, const char *text); /* NULL stays NULL */
char *arena_slice(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
VPRINTF_LIKE(2) char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);
char *arena_path(struct arena *arena, const char *folder, const char *name); /* folder/name */
const char *path_name(const char *path); /* what follows the last '/', or all of it */
/* Makes the next `size` bytes come from one allocation, for an owner that knows its needs. */
void arena_reserve(struct arena *arena, size_t size);
/* `text` as one word of a shell command. */
const char *shell_word(struct arena *arena, const char *text);

/* Has `release(resource)` run when the arena is freed, latest first; at once if this escapes. */
void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource);
/* Closes `fd` with the arena. The result points at it: store -1 there to take it back. */
int *arena_own_fd(struct arena *arena, int fd);
/* Maps the first `size` bytes of `fd`, read-only, until the arena is freed; NULL on failure. */
const char *arena_map(struct arena *arena, int fd, size_t size);
/* An arena that is freed with this one, unless that has been done sooner. */
struct arena *arena_child(struct arena *arena);
/* A buffer that is freed with the arena. */
struct buffer *arena_buffer(struct arena *arena);
/* Both escape if an addition to the buffer has failed. */
void buffer_check(const struct buffer *buffer);
const char *buffer_text(struct buffer *buffer);

/* Gives back all that was taken since `mark` was copied from the arena. */
void arena_rewind(struct arena *arena, const struct arena *mark);
/* Empties the arena, but keeps some memory for its next use. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
