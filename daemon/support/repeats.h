/* Messages that repeat are given once, with a count. */
#ifndef SUPPORT_REPEATS_H
#define SUPPORT_REPEATS_H

#include "daemon/support/list.h"

/* How often a kind has to occur to be folded. A few are worth more with their places. */
enum { FOLD_ALL = 2, FOLD_MANY = 4 };

/* `message` without the names and numbers in it: whatever is quoted, and each word that has a
 * digit, a capital or a mark such as '/' inside. Messages that then agree are of one kind. */
const char *message_kind(struct arena *arena, const char *message);

/* For each of `kinds`, how many messages it stands for. Of a kind that occurs `least` times or
 * more, the first stands for all and the others for none. */
const size_t *repeat_counts(struct arena *arena, const text_list *kinds, size_t least);
/* `text`, with its first line saying that it stands for `count` messages. */
const char *repeat_text(struct arena *arena, const char *text, size_t count);

/* Messages on their way to a report. Start with { .arena = ... }. */
struct messages {
	struct arena *arena;
	text_list kinds, texts;
};

/* Copies both. Without a `kind`, message_kind() gives it. */
void messages_add(struct messages *messages, const char *kind, const char *text);
#define messages_printf(messages, kind, ...) \
	messages_add(messages, kind, arena_printf((messages)->arena, __VA_ARGS__))
/* The texts in order, folded as by repeat_counts(). */
text_list messages_fold(const struct messages *messages, size_t least);

#endif
