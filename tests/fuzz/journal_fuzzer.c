/* The journal of an install: whatever parses is written back as the same steps. */
#include "daemon/store/journal.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct moves first = { .report = &report }, second = first;
	if (journal_parse((const char *)data, size, &first)) {
		struct buffer *text = arena_buffer(&arena);
		journal_write(first.steps.at, first.steps.count, text);
		if (!journal_parse(text->data, text->length, &second) ||
		    second.steps.count != first.steps.count)
			abort();
	}
	arena_free(&arena);
	return 0;
}
