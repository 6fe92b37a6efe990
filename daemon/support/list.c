#include "daemon/support/list.h"

#include <stdlib.h>
#include <string.h>

void *list_grow(struct arena *arena, const void *items, size_t count, size_t *room, size_t size)
{
	const size_t more = count ? count * 2 : 2;
	void *grown = arena_alloc(arena, more, size);
	*room = more;
	return count ? memcpy(grown, items, count * size) : grown;
}

void list_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool texts_same(const text_list *a, const text_list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->at[i], b->at[i]) != 0)
			return false;
	return a->count == b->count;
}

text_list texts_copy(struct arena *arena, const text_list *texts)
{
	text_list copy = { NULL, texts->count, texts->count };
	if (texts->count)
		copy.at = NEW_ARRAY(arena, const char *, texts->count);
	for (size_t i = 0; i < texts->count; i++)
		copy.at[i] = arena_text(arena, texts->at[i]);
	return copy;
}

const char *texts_join(struct arena *arena, const text_list *texts, const char *separator,
                       size_t most)
{
	struct buffer *joined = arena_buffer(arena);
	for (size_t i = 0; i < texts->count && i < most; i++)
		buffer_printf(joined, "%s%s", i ? separator : "", texts->at[i]);
	if (texts->count > most)
		buffer_printf(joined, " and %zu more", texts->count - most);
	return buffer_text(joined);
}
