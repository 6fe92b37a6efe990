#include "cli/print/shorten.h"

#include "cli/support/text.h"

#include <stdlib.h>
#include <string.h>

#define DOTS "..."
enum { DOTS_WIDTH = sizeof DOTS - 1, FEWEST_BYTES = 8 };

struct shortener {
	const char **names; /* each once, sorted from their ends */
	size_t count;
	struct text *result;
};

/* How many bytes at their ends are the same. */
static size_t common_end(const char *a, const char *b)
{
	const char *x = a + strlen(a), *y = b + strlen(b);
	size_t length = 0;
	while (x > a && y > b && *--x == *--y)
		length++;
	return length;
}

static int byte_before_end(const char *name, size_t end_length)
{
	const size_t length = strlen(name);
	return end_length < length ? (unsigned char)name[length - end_length - 1] : 0;
}

static int compare_from_ends(const void *first, const void *second)
{
	const char *a = *(const char *const *)first, *b = *(const char *const *)second;
	const size_t same = common_end(a, b);
	return byte_before_end(a, same) - byte_before_end(b, same);
}

struct shortener *shortener_create(const char **names, size_t count)
{
	struct shortener *shortener = keep_array(1, sizeof *shortener);
	*shortener = (struct shortener){ .names = names, .result = text_create() };
	qsort(names, count, sizeof *names, compare_from_ends);
	for (size_t i = 0; i < count; i++)
		if (!i || strcmp(names[i], names[shortener->count - 1]) != 0)
			names[shortener->count++] = names[i];
	return shortener;
}

static bool starts_part(const char *name, const char *at)
{
	return at == name || at[-1] == '.' || at[-1] == '/';
}

/* The shortest end of `name`, in whole parts, that no other name has. */
static const char *unique_end(const struct shortener *shortener, const char *name)
{
	const char **names = shortener->names;
	const char **found =
		bsearch(&name, names, shortener->count, sizeof *names, compare_from_ends);
	const size_t before = found && found > names ? common_end(name, found[-1]) : 0;
	const size_t after =
		found && found + 1 < names + shortener->count ? common_end(name, found[1]) : 0;
	const char *end = name + strlen(name) - (before > after ? before : after);
	end -= end > name;
	while (!starts_part(name, end))
		end--;
	return end;
}

/* The longest end within `room` cells; in whole parts, unless that leaves too little. */
static const char *end_within(const char *name, size_t room)
{
	const size_t width = width_of(name);
	const char *end = name + bytes_within(name, width > room ? width - room : 0);
	if (width_of(end) > room)
		end += bytes_within(end, 2); /* a wide character was astride the edge */
	const char *part = end;
	while (*part && !starts_part(name, part))
		part++;
	return strlen(part) >= FEWEST_BYTES ? part : end;
}

const char *shortened(struct shortener *shortener, const char *name, size_t room)
{
	if (width_of(name) <= room || room <= 3 * DOTS_WIDTH)
		return name;
	struct text *result = shortener->result;
	text_clear(result);
	const char *unique = unique_end(shortener, name);
	const char *end = end_within(name, room - DOTS_WIDTH);
	if (end > unique) {
		const size_t part = strcspn(unique, "./"), most = bytes_within(unique, room / 2);
		text_add_bytes(result, unique, part < most ? part : most);
		end = end_within(name, room - width_of(result->data) - DOTS_WIDTH);
	}
	text_add(result, DOTS);
	text_add(result, end);
	return result->data;
}
