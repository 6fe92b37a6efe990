/* A repository's head, signed or as bare text: whatever parses is written back as the same head. */
#include "daemon/store/repository/format/chain.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct buffer *file = arena_buffer(&arena), *text = arena_buffer(&arena);
	struct signed_head opened;
	struct head again, *head = &opened.head;
	buffer_add(file, data, size);
	if (!signed_head_open(&arena, file, &opened) ||
	    !head_parse(&arena, buffer_text(file), head)) {
		head_write(head, text);
		REQUIRE(!head_parse(&arena, buffer_text(text), &again));
		REQUIRE(strcmp(again.name, head->name) == 0 && again.serial == head->serial);
		REQUIRE(again.date == head->date && again.expires == head->expires);
		REQUIRE(again.keys_number == head->keys_number &&
		        strcmp(again.keys_hash, head->keys_hash) == 0);
		REQUIRE(again.index.size == head->index.size &&
		        strcmp(again.index.hash, head->index.hash) == 0);
	}
	arena_free(&arena);
	return 0;
}
