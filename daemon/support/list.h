/* Growing arrays in an arena. Start with { 0 }. Growing moves the items. */
#ifndef SUPPORT_LIST_H
#define SUPPORT_LIST_H

#include "daemon/support/arena.h"

#define LIST(type)                                                 \
	struct {                                                   \
		type *at; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, room;                                \
	}

/* Makes room for one more item, so that the next LIST_ADD() cannot run out of memory. */
#define LIST_RESERVE(arena, list)                                                               \
	do {                                                                                    \
		if ((list)->count >= (list)->room)                                              \
			(list)->at = list_grow(arena, (list)->at, (list)->count, &(list)->room, \
			                       sizeof *(list)->at);                             \
	} while (0)

/* Adds an item: a value, or a compound literal. */
#define LIST_ADD(arena, list, ...)                         \
	do {                                               \
		LIST_RESERVE(arena, list);                 \
		(list)->at[(list)->count] = (__VA_ARGS__); \
		(list)->count++;                           \
	} while (0)

/* Runs with `item` pointing at each item in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_EACH(item, list)                            \
	for (__typeof__(*(list)->at) *item = (list)->at; \
	     item && item < (list)->at + (list)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIST_SORT(list, compare) list_sort((list)->at, (list)->count, sizeof *(list)->at, compare)

typedef LIST(const char *) text_list;

void *list_grow(struct arena *arena, const void *items, size_t count, size_t *room, size_t size);
void list_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

int compare_texts(const void *a, const void *b); /* for a text_list, in byte order */
bool same_text(const char *a, const char *b);    /* either may be NULL */
bool texts_same(const text_list *a, const text_list *b);
text_list texts_copy(struct arena *arena, const text_list *texts);
/* The first `most` texts, then "and N more". */
const char *texts_join(struct arena *arena, const text_list *texts, const char *separator,
                       size_t most);

#endif
