/* Wildcards: '?', '[a-z]' ('[!...]' negates) and '*' stay within a path segment, '**' crosses
 * segments. All of them match dots. Fold the pattern and the text first. */
#ifndef COMMON_GLOB_H
#define COMMON_GLOB_H

#include <stdbool.h>
#include <stddef.h>

bool glob_has_wildcard(const char *pattern);
bool glob_match(const char *pattern, const char *text);
/* Whether one of the globs matches `path`, which it cuts short, or a folder above that. A glob with
 * a '/' is matched against the whole path, and one without against the last name. */
bool globs_cover(const char *const *globs, size_t count, char *path);

#endif
