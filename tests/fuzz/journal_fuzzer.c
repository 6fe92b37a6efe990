/* The journal of an install: whatever parses is written back as the same steps. */
#include "daemon/store/disk/journal.h"
#include "tests/fuzz/fuzz.h"

static bool same_step(const struct disk_step *a, const struct disk_step *b)
{
	return a->kind == b->kind && strcmp(a->from, b->from) == 0 && strcmp(a->to, b->to) == 0 &&
	       a->moved.inode == b->moved.inode && a->moved.size == b->moved.size &&
	       a->moved.modified_ns == b->moved.modified_ns;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct moves first = { .report = &report }, second = first;
	if (journal_parse((const char *)data, size, &first)) {
		struct buffer *text = arena_buffer(&arena);
		journal_write(first.steps.at, first.steps.count, text);
		REQUIRE(journal_parse(text->data, text->length, &second) &&
		        second.steps.count == first.steps.count);
		for (size_t i = 0; i < first.steps.count; i++)
			REQUIRE(same_step(&first.steps.at[i], &second.steps.at[i]));
	}
	arena_free(&arena);
	return 0;
}
