/* How far apart two words are, for "did you mean". */
#ifndef COMMON_EDIT_DISTANCE_H
#define COMMON_EDIT_DISTANCE_H

#include <stddef.h>

/* Edits from `a` to `b`, a swap of neighbours being one; more than `most` gives most + 1. */
size_t edit_distance(const char *a, const char *b, size_t most);
/* The same, without regard to ASCII letter case. */
size_t edit_distance_any_case(const char *a, const char *b, size_t most);

#endif
