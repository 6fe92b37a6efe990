#include "daemon/index/info/spelling.h"

#include "libpack/common/edit_distance.h"
#include "libpack/common/unicode.h"

enum { LONGEST_KEY = 24 };

/* Returns the length, or 0 if the word is too long to be near any key. */
static size_t simplify(const char *word, char simple[static LONGEST_KEY + 1])
{
	size_t length = 0;
	for (size_t i = 0; word[i]; i++) {
		if (i == LONGEST_KEY)
			return 0;
		if (word[i] != '_' && word[i] != '-')
			simple[length++] = ascii_lower(word[i]);
	}
	simple[length] = '\0';
	return length;
}

bool looks_like(const char *word, const char *known)
{
	char a[LONGEST_KEY + 1], b[LONGEST_KEY + 1];
	const size_t length = simplify(known, b);
	const size_t typos = length < 4 ? 0 : length < 8 ? 1 : 2;
	return length && simplify(word, a) && edit_distance(a, b, typos) <= typos;
}
