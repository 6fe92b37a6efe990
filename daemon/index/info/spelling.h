/* Keys that look like misspellings of known ones. */
#ifndef INFO_SPELLING_H
#define INFO_SPELLING_H

#include <stdbool.h>

/* Whether `word` is `known` but for letter case, '_' and '-', or a typo or two. */
bool looks_like(const char *word, const char *known);

#endif
