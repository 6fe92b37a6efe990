/* The file around a saved state: its header and its checksum. state_fuzzer.c has what is inside. */
#include "daemon/engine/state_file.h"
#include "tests/fuzz/fuzz.h"

#include <inttypes.h>
#include <libdeflate.h>

static void parse_and_save(const char *text, size_t size, struct report *report)
{
	struct history_entry entry, entry_again;
	struct state state, state_again;
	if (!state_file_parse(text, size, &entry, &state, report))
		return;
	struct buffer *saved = arena_buffer(report->arena);
	state_file_write(&entry, &state, saved);
	REQUIRE(strcspn(saved->data, "\n") < STATE_HEADER_LIMIT);
	REQUIRE(state_file_parse(saved->data, saved->length, &entry_again, &state_again, report));
	REQUIRE(entry.number == entry_again.number && state_same(&state, &state_again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	parse_and_save((const char *)data, size, &report);
	/* With the right checksum too, which chance would never give. */
	struct buffer *sealed = arena_buffer(&arena);
	buffer_add(sealed, data, size);
	buffer_printf(sealed, "{\"crc32\":\"%08" PRIx32 "\"}\n", libdeflate_crc32(0, data, size));
	parse_and_save(sealed->data, sealed->length, &report);
	arena_free(&arena);
	return 0;
}
