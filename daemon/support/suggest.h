/* "Did you mean": the few known words that are nearest to a misspelt one. */
#ifndef SUPPORT_SUGGEST_H
#define SUPPORT_SUGGEST_H

#include "daemon/support/arena.h"

enum { SUGGESTIONS_KEPT = 3 };

/* Start with { .key = the folded word }. */
struct suggestions {
	const char *key;
	const char *best[SUGGESTIONS_KEPT];
	size_t distance[SUGGESTIONS_KEPT];
	size_t count;
};

/* Offers `text`, whose folded form is `key`. Typos count as near, and so do longer names that end
 * in the word. */
void suggestions_offer(struct suggestions *suggestions, const char *text, const char *key);
/* "a", "a or b", "a, b or c"; NULL if nothing was near. */
const char *suggestions_text(struct arena *arena, const struct suggestions *suggestions);

#endif
