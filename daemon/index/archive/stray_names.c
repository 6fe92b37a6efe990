#include "daemon/index/archive/stray_names.h"

#include "daemon/index/pack/name.h"
#include "libpack/common/unicode.h"

#include <string.h>

#define DIGITS "0123456789"

enum { TIMESTAMP_DIGITS = 10, SHORT_HASH = 7, CLUTTER_NAMED = 8 };

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static size_t last_digits(const char *text, size_t length)
{
	size_t count = 0;
	while (count < length && is_digit(text[length - count - 1]))
		count++;
	return count;
}

/* How browsers and file managers number a second file of one name. */
static size_t without_copy_mark(const char *stem, size_t length)
{
	static const char *const words[] = { " - copy", " copy", " (copy)", " (another copy)" };
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		const size_t digits = last_digits(stem, length);
		const size_t end = digits && ends_with(stem, length - digits, " ")
		                           ? length - digits - 1
		                           : length;
		if (ends_with(stem, end, words[i]))
			return end - strlen(words[i]);
	}
	const char *open = ends_with(stem, length, ")")   ? "("
	                   : ends_with(stem, length, "]") ? "["
	                                                  : NULL;
	const size_t digits = open ? last_digits(stem, length - 1) : 0;
	if (!digits || !ends_with(stem, length - 1 - digits, open))
		return length;
	length -= digits + 2;
	return ends_with(stem, length, " ") ? length - 1 : length;
}

/* Nexus Mods: NAME-NUMBER-VERSION-TIMESTAMP, with the dots of the version as dashes. */
static size_t without_nexus_suffix(const char *stem, size_t length)
{
	if (last_digits(stem, length) != TIMESTAMP_DIGITS ||
	    !ends_with(stem, length - TIMESTAMP_DIGITS, "-"))
		return length;
	for (size_t at = 1; at + TIMESTAMP_DIGITS + 1 < length; at++) {
		const size_t digits = strspn(stem + at + 1, DIGITS);
		if (stem[at] == '-' && digits && stem[at + 1 + digits] == '-')
			return at;
	}
	return length;
}

size_t without_download_suffix(const char *stem, size_t length)
{
	for (size_t before = 0; before != length;) {
		before = length;
		length = without_copy_mark(stem, length);
	}
	return without_nexus_suffix(stem, length);
}

static bool is_one_of(const char *text, size_t length, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(words[i]) == length && ascii_same(text, words[i], length))
			return true;
	return false;
}

/* A branch, a tag, a commit or a number. */
static bool is_revision(const char *text, size_t length)
{
	static const char *const branches[] = { "main",  "master", "develop", "dev",
		                                "trunk", "head",   "latest" };
	const size_t start = length && ascii_lower(*text) == 'v';
	const size_t digits = strspn(text + start, DIGITS);
	return is_one_of(text, length, branches, COUNT_OF(branches)) ||
	       (digits && (start + digits >= length || strchr(".-", text[start + digits]))) ||
	       (length >= SHORT_HASH && strspn(text, DIGITS "abcdef") >= length &&
	        strcspn(text, DIGITS) < length);
}

size_t without_likely_suffix(const char *stem, size_t length)
{
	for (size_t at = 1; at + 1 < length; at++)
		if (stem[at] == '-' && is_revision(stem + at + 1, length - at - 1))
			return at;
	const size_t digits = last_digits(stem, length);
	return digits && ends_with(stem, length - digits, ".") ? length - digits - 1 : length;
}

bool is_generic_name(const char *stem)
{
	static const char *const words[] = { "archive", "download", "file",     "files",
		                             "release", "source",   "artifact", "attachment" };
	const size_t length = strlen(stem);
	return is_revision(stem, length) ||
	       is_one_of(stem, without_likely_suffix(stem, length), words, COUNT_OF(words));
}

static bool is_clutter_name(const char *name, size_t length)
{
	static const char *const names[] = {
		"Thumbs.db", "ehthumbs.db",  "ehthumbs_vista.db",         "desktop.ini",
		"Icon\r",    "$RECYCLE.BIN", "System Volume Information", "@eaDir"
	};
	static const char *const suffixes[] = { "~",
		                                ".bak",
		                                ".orig",
		                                ".rej",
		                                ".swp",
		                                ".swo",
		                                ":Zone.Identifier",
		                                "Thumbs.db:encryptable" };
	if (length > 2 &&
	    ((name[0] == '#' && name[length - 1] == '#') || strncmp(name, "~$", 2) == 0))
		return true;
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (ends_with(name, length, suffixes[i]) ||
		    is_one_of(name, length, &suffixes[i], 1))
			return true;
	return is_one_of(name, length, names, COUNT_OF(names));
}

bool is_clutter(const char *path)
{
	return any_segment(path, is_clutter_name);
}

const char *listing_clutter(struct arena *arena, const struct listing *listing)
{
	text_list paths = { 0 };
	LIST_EACH (file, &listing->files)
		if (is_clutter(file->path))
			LIST_ADD(arena, &paths, file->path);
	return paths.count ? texts_join(arena, &paths, ", ", CLUTTER_NAMED) : NULL;
}
