/* Wildcards: '?', '[a-z]' ('[!...]' negates) and '*' stay within a path segment, '**' crosses
 * segments. All of them match dots. Fold the pattern and the text first. */
#ifndef COMMON_GLOB_H
#define COMMON_GLOB_H

#include <stdbool.h>

bool glob_has_wildcard(const char *pattern);
bool glob_match(const char *pattern, const char *text);

#endif
