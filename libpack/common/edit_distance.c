#include "libpack/common/edit_distance.h"

#include "libpack/common/unicode.h"

#include <string.h>

enum { LONGEST_WORD = 255 };

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same(char a, char b, bool any_case)
{
	return a == b || (any_case && ascii_lower(a) == ascii_lower(b));
}

static size_t distance(const char *a, const char *b, size_t most, bool any_case)
{
	while (*a && same(*a, *b, any_case)) {
		a++;
		b++;
	}
	const size_t a_length = strlen(a), b_length = strlen(b);
	if (b_length > LONGEST_WORD || a_length > b_length + most || b_length > a_length + most)
		return most + 1;
	size_t rows[3][LONGEST_WORD + 1];
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], least = i;
		const size_t *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = smaller(above[j - 1] + !same(a[i - 1], b[j - 1], any_case),
			                 smaller(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2], any_case) &&
			    same(a[i - 2], b[j - 1], any_case))
				row[j] = smaller(row[j], two_above[j - 2] + 1);
			least = smaller(least, row[j]);
		}
		if (least > most)
			return most + 1;
	}
	return smaller(rows[a_length % 3][b_length], most + 1);
}

size_t edit_distance(const char *a, const char *b, size_t most)
{
	return distance(a, b, most, false);
}

size_t edit_distance_any_case(const char *a, const char *b, size_t most)
{
	return distance(a, b, most, true);
}
