/* "Did you mean", for the words that packctl itself knows. */
#ifndef SUPPORT_NEAREST_H
#define SUPPORT_NEAREST_H

#include <stddef.h>

enum { NEAREST_KEPT = 3 };

/* Start with { .word = what was typed }. */
struct nearest {
	const char *word;
	const char *best[NEAREST_KEPT];
	size_t count, distance;
};

/* Keeps `known` if it is one or two edits from the word, or starts with it, and none is nearer. */
void nearest_offer(struct nearest *nearest, const char *known);
void nearest_add(struct nearest *nearest, const char *known, size_t distance);
/* A further line for a message, "\n  did you mean a or b?"; "" if nothing was near. */
const char *nearest_question(const struct nearest *nearest);

#endif
