/* A repository's index, as gzip, as text, or with its cached tables. Every line that parses is
 * found by its id, makes a record, and is written back as a line that reads the same. */
#include "daemon/store/repository/describe.h"
#include "daemon/store/repository/format/lookup.h"
#include "tests/fuzz/fuzz.h"

static void check_entry(struct arena *arena, const struct index_entry *entry)
{
	struct buffer *first = arena_buffer(arena), *second = arena_buffer(arena);
	struct index_entry again;
	entry_write(entry, first);
	REQUIRE(entry_parse(arena, first->data, first->length - 1, &again));
	entry_write(&again, second);
	REQUIRE(strcmp(first->data, second->data) == 0 && strcmp(again.title, entry->title) == 0);
	REQUIRE(!strchr(entry->file.name, '/'));
}

static void use(struct arena *arena, const struct lookup *lookup, bool is_sound)
{
	enum { MOST_ROWS = 50 };
	for (uint32_t row = 0, first; row < lookup->row_count && row < MOST_ROWS; row++) {
		const entry_array entries = lookup_file(arena, lookup, row, &first);
		bool is_found = false;
		if (row - first < entries.count) {
			const struct index_entry *entry = &entries.at[row - first];
			const row_list rows =
				lookup_id(arena, lookup, name_of(arena, entry->id).key);
			LIST_EACH (each, &rows)
				is_found |= *each == row;
			check_entry(arena, entry);
			entries_records(arena, arena, &entries, "main/a.pack", 1);
		}
		REQUIRE(is_found || !is_sound);
	}
	lookup_search(arena, lookup, &(text_list){ (const char *[]){ "a" }, 1, 1 });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct buffer *file = arena_buffer(&arena), *text = arena_buffer(&arena);
	struct lookup lookup;
	buffer_add(file, data, size);
	if (!lookup_build(&arena, index_inflate(file, text) ? file : text, arena_buffer(&arena),
	                  &lookup))
		use(&arena, &lookup, true);
	else if (lookup_open(file->data, file->length, &lookup))
		use(&arena, &lookup, false);
	arena_free(&arena);
	return 0;
}
