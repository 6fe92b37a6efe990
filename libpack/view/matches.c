#include "libpack/view/matches.h"

#include <stdlib.h>
#include <string.h>

void matches_add(struct match_list *matches, struct view_match match)
{
	buffer_add(&matches->memory, &match, sizeof match);
	matches->at = (void *)matches->memory.data;
	matches->count = matches->memory.length / sizeof match;
}

static int compare_keys(const struct view_match *a, const struct view_match *b)
{
	const int order = memcmp(a->key, b->key, a->length < b->length ? a->length : b->length);
	return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int compare_matches(const void *first, const void *second)
{
	const struct view_match *a = first, *b = second;
	const int order = compare_keys(a, b);
	return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

bool matches_sort(struct match_list *matches, pack_error *error)
{
	if (matches->memory.failed)
		return error_memory(error);
	if (matches->count > 1)
		qsort(matches->at, matches->count, sizeof *matches->at, compare_matches);
	return true;
}

size_t matches_group_end(const struct match_list *matches, size_t first)
{
	size_t end = first + 1;
	while (end < matches->count && compare_keys(&matches->at[first], &matches->at[end]) == 0)
		end++;
	return end;
}

void matches_free(struct match_list *matches)
{
	buffer_free(&matches->memory);
	*matches = (struct match_list){ 0 };
}
