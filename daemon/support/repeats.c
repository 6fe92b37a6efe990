#include "daemon/support/repeats.h"

#include "daemon/support/map.h"

#include <string.h>

/* The length of the name, number or quotation at `word`; 0 if it is a plain word. */
static size_t name_length(const char *word)
{
	const char *close = *word == '"' || *word == '\'' ? strchr(word + 1, *word) : NULL;
	if (close)
		return (size_t)(close - word) + strcspn(close, " ");
	const size_t length = strcspn(word, " ");
	const size_t letters = strspn(word, "abcdefghijklmnopqrstuvwxyz");
	return letters + strspn(word + letters, ",;:?") >= length ? 0 : length;
}

const char *message_kind(struct arena *arena, const char *message)
{
	char *kind = arena_text(arena, message), *out = kind;
	for (const char *at = message; *(at += strspn(at, " "));) {
		const size_t skipped = name_length(at);
		const size_t length = skipped ? skipped : strcspn(at, " ");
		if (!skipped) {
			memcpy(out, at, length);
			out += length;
		}
		at += length;
	}
	*out = '\0';
	return kind;
}

const size_t *repeat_counts(struct arena *arena, const text_list *kinds, size_t least)
{
	size_t *totals = NEW_ARRAY(arena, size_t, kinds->count);
	size_t *counts = NEW_ARRAY(arena, size_t, kinds->count);
	struct map firsts = { 0 };
	for (uint32_t i = 0; i < kinds->count; i++) {
		uint32_t *first = map_at(arena, &firsts, kinds->at[i]);
		if (*first == MAP_NONE)
			*first = i;
		totals[*first]++;
	}
	for (size_t i = 0; i < kinds->count; i++)
		counts[i] = totals[map_find(&firsts, kinds->at[i])] < least ? 1 : totals[i];
	return counts;
}

const char *repeat_text(struct arena *arena, const char *text, size_t count)
{
	const size_t line = strcspn(text, "\n");
	return count < 2 ? text
	                 : arena_printf(arena, "%.*s (and %zu more like it, %zu in all)%s",
	                                (int)line, text, count - 1, count, text + line);
}

void messages_add(struct messages *messages, const char *kind, const char *text)
{
	struct arena *arena = messages->arena;
	LIST_ADD(arena, &messages->kinds,
	         kind ? arena_text(arena, kind) : message_kind(arena, text));
	LIST_ADD(arena, &messages->texts, arena_text(arena, text));
}

text_list messages_fold(const struct messages *messages, size_t least)
{
	struct arena *arena = messages->arena;
	const size_t *counts = repeat_counts(arena, &messages->kinds, least);
	text_list folded = { 0 };
	for (size_t i = 0; i < messages->texts.count; i++)
		if (counts[i])
			LIST_ADD(arena, &folded,
			         repeat_text(arena, messages->texts.at[i], counts[i]));
	return folded;
}
