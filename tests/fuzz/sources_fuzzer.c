/* The record of where packs came from: whatever parses is written back as the same sources. */
#include "daemon/store/repository/sources.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct sources first = { 0 }, second = { 0 };
	struct buffer *text = arena_buffer(&arena);
	if (sources_parse(&arena, arena_slice(&arena, (const char *)data, size), &first)) {
		sources_write(&first, text);
		if (!sources_parse(&arena, text->data, &second) ||
		    second.all.count != first.all.count)
			abort();
		LIST_EACH (source, &first.all)
			if (sources_set(&arena, &second, *source))
				abort();
	}
	arena_free(&arena);
	return 0;
}
