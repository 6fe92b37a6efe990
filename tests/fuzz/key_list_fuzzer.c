/* A key list, signed or as bare text: whatever parses is written back with the same keys. */
#include "daemon/store/repository/format/chain.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct buffer *file = arena_buffer(&arena), *text = arena_buffer(&arena);
	struct signed_list opened;
	struct key_list again, *list = &opened.list;
	buffer_add(file, data, size);
	if (!signed_list_open(&arena, file, &opened) ||
	    !key_list_parse(&arena, buffer_text(file), list)) {
		key_list_write(list, text);
		REQUIRE(!key_list_parse(&arena, buffer_text(text), &again));
		REQUIRE(again.number == list->number &&
		        strcmp(again.previous, list->previous) == 0 &&
		        again.keys.count == list->keys.count);
		for (size_t i = 0; i < again.keys.count; i++)
			REQUIRE(strcmp(again.keys.at[i].fingerprint,
			               list->keys.at[i].fingerprint) == 0);
	}
	arena_free(&arena);
	return 0;
}
