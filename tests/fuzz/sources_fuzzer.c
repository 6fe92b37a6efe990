/* The record of where packs came from: whatever parses is written back as the same sources. */
#include "daemon/store/repository/sources.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct sources first = { 0 }, second = { 0 };
	struct buffer *text = arena_buffer(&arena);
	if (sources_parse(&arena, arena_slice(&arena, (const char *)data, size), &first)) {
		sources_write(&first, text);
		REQUIRE(sources_parse(&arena, text->data, &second) &&
		        second.all.count == first.all.count);
		LIST_EACH (source, &first.all) {
			const bool differs = sources_set(&arena, &second, *source);
			REQUIRE(!differs);
		}
	}
	arena_free(&arena);
	return 0;
}
