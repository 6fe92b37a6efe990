/* The record of a bisect, and the search on whatever verdicts it has. */
#include "daemon/bisect/search.h"

#include <stdlib.h>
#include <string.h>

static void search(const struct bisect_record *record, struct arena *arena)
{
	const size_t count = strlen(record->suspects);
	index_list *required = NEW_ARRAY(arena, index_list, count);
	for (uint32_t i = 2; i < count; i += 2)
		if (record->suspects[i] == '1' && record->suspects[i / 3] == '1')
			LIST_ADD(arena, &required[i], i / 3);
	const char *set = bisect_search(arena, record, required).set;
	for (size_t i = 0; i < count; i++) {
		if (set[i] == '1' &&
		    (record->suspects[i] != '1' || (required[i].count && set[i / 3] != '1')))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct bisect_record record, again;
	if (bisect_record_parse((const char *)data, size, &record, &report)) {
		struct buffer *first = arena_buffer(&arena), *second = arena_buffer(&arena);
		bisect_record_write(&record, first);
		if (!bisect_record_parse(first->data, first->length, &again, &report))
			abort();
		bisect_record_write(&again, second);
		if (strcmp(buffer_text(first), buffer_text(second)) != 0)
			abort();
		search(&record, &arena);
	}
	arena_free(&arena);
	return 0;
}
