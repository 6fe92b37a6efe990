/* A repository's head, signed or as bare text: whatever parses is written back as the same head. */
#include "daemon/store/repository/format/chain.h"

#include <stdlib.h>
#include <string.h>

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
		if (head_parse(&arena, buffer_text(text), &again) ||
		    strcmp(again.name, head->name) != 0 || again.keys_number != head->keys_number ||
		    again.serial != head->serial || again.date != head->date ||
		    again.expires != head->expires || again.index.size != head->index.size ||
		    strcmp(again.keys_hash, head->keys_hash) != 0 ||
		    strcmp(again.index.hash, head->index.hash) != 0)
			abort();
	}
	arena_free(&arena);
	return 0;
}
