#include "daemon/support/suggest.h"

#include <string.h>

enum { LONGEST_WORD = 255 };

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t edit_distance(const char *a, const char *b, size_t most)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	const size_t a_length = strlen(a), b_length = strlen(b);
	if (b_length > LONGEST_WORD || a_length > b_length + most || b_length > a_length + most)
		return most + 1;
	size_t rows[3][LONGEST_WORD + 1];
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], least = i;
		const size_t *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = smaller(above[j - 1] + (a[i - 1] != b[j - 1]),
			                 smaller(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = smaller(row[j], two_above[j - 2] + 1);
			least = smaller(least, row[j]);
		}
		if (least > most)
			return most + 1;
	}
	return smaller(rows[a_length % 3][b_length], most + 1);
}

static size_t nearness(const char *word, const char *key)
{
	const size_t length = strlen(word), most = length < 5 ? 1 : length < 16 ? 2 : 3;
	size_t distance = edit_distance(word, key, most);
	/* People leave out the prefix: "renderer" for "net.dengine.client.renderer". */
	for (const char *dot = key; distance > 1 && (dot = strchr(dot, '.'));) {
		const size_t allowed = length < 5 ? 0 : 1;
		const size_t tail = edit_distance(word, ++dot, allowed);
		if (tail <= allowed)
			distance = smaller(distance, tail + 1);
	}
	return distance <= most ? distance : SIZE_MAX;
}

void suggestions_offer(struct suggestions *suggestions, const char *text, const char *key)
{
	const size_t distance = nearness(suggestions->key, key);
	if (distance == SIZE_MAX)
		return;
	size_t place = 0;
	for (; place < suggestions->count && suggestions->distance[place] <= distance; place++)
		if (strcmp(suggestions->best[place], text) == 0)
			return;
	if (place == SUGGESTIONS_KEPT)
		return;
	suggestions->count = smaller(suggestions->count + 1, SUGGESTIONS_KEPT);
	for (size_t i = suggestions->count - 1; i > place; i--) {
		suggestions->best[i] = suggestions->best[i - 1];
		suggestions->distance[i] = suggestions->distance[i - 1];
	}
	suggestions->best[place] = text;
	suggestions->distance[place] = distance;
}

const char *suggestions_text(struct arena *arena, const struct suggestions *suggestions)
{
	const char *text = suggestions->count ? suggestions->best[0] : NULL;
	for (size_t i = 1; i < suggestions->count; i++)
		text = arena_printf(arena, "%s%s%s", text,
		                    i + 1 == suggestions->count ? " or " : ", ",
		                    suggestions->best[i]);
	return text;
}
