#include "libpack/common/glob.h"

#include "libpack/common/unicode.h"

#include <string.h>

bool glob_has_wildcard(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}

static int32_t take_character(const char **text)
{
	int32_t character = (unsigned char)**text;
	size_t length = 1;
	if (character >= 0x80) {
		length = utf8_next(*text, strnlen(*text, 4), &character);
		if (!length)
			return (unsigned char)*(*text)++;
	}
	*text += length;
	return character;
}

/* The pattern after its first element if that matches `character`, else NULL. */
static const char *match_one(const char *pattern, int32_t character)
{
	if (*pattern == '?')
		return character == '/' ? NULL : pattern + 1;
	if (*pattern == '[') {
		const bool negated = pattern[1] == '!' || pattern[1] == '^';
		const char *at = pattern + 1 + negated;
		const char *end = *at ? strchr(at + 1, ']') : NULL;
		bool found = false;
		while (end && at < end) {
			const int32_t low = take_character(&at);
			int32_t high = low;
			if (*at == '-' && at + 1 < end) {
				at++;
				high = take_character(&at);
			}
			found |= character >= low && character <= high;
		}
		if (end)
			return found != negated && character != '/' ? end + 1 : NULL;
	}
	return *pattern && take_character(&pattern) == character ? pattern : NULL;
}

/* Where to backtrack to when the rest fails to match: the star then takes one more character. */
struct backtrack {
	const char *pattern, *text;
};

bool glob_match(const char *pattern, const char *text)
{
	const char *const start = pattern;
	struct backtrack star = { 0 }, deep = { 0 };
	bool whole_folders = false;
	for (;;) {
		if (*pattern == '*') {
			const size_t stars = strspn(pattern, "*");
			if (stars > 1) {
				whole_folders = pattern[stars] == '/' &&
				                (pattern == start || pattern[-1] == '/');
				pattern += stars + whole_folders;
				deep = (struct backtrack){ pattern, text };
				star.pattern = NULL;
			} else {
				star = (struct backtrack){ ++pattern, text };
			}
			continue;
		}
		if (!*text && !*pattern)
			return true;
		const char *rest = *text ? match_one(pattern, take_character(&text)) : NULL;
		if (rest) {
			pattern = rest;
		} else if (star.pattern && *star.text && *star.text != '/') {
			take_character(&star.text);
			pattern = star.pattern;
			text = star.text;
		} else if (deep.pattern && *deep.text) {
			if (whole_folders && !(deep.text = strchr(deep.text, '/')))
				return false;
			take_character(&deep.text);
			pattern = deep.pattern;
			text = deep.text;
			star.pattern = NULL;
		} else {
			return false;
		}
	}
}

bool globs_cover(const char *const *globs, size_t count, char *path)
{
	for (;;) {
		char *slash = strrchr(path, '/');
		for (const char *const *glob = globs; glob < globs + count; glob++)
			if (glob_match(*glob + (**glob == '/'),
			               slash && !strchr(*glob, '/') ? slash + 1 : path))
				return true;
		if (!slash)
			return false;
		*slash = '\0';
	}
}
