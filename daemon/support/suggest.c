#include "daemon/support/suggest.h"

#include "libpack/common/edit_distance.h"

#include <string.h>

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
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
