/* No record, however damaged, names a path outside its folder, and what is read is written back. */
#include "cli/merged/export_record.h"
#include "tests/fuzz/fuzz.h"

static bool is_same(const struct exported *a, const struct exported *b)
{
	return strcmp(a->path, b->path) == 0 && a->is_folder == b->is_folder &&
	       a->size == b->size && a->digest == b->digest && a->revision == b->revision &&
	       a->inode == b->inode && a->modified_ns == b->modified_ns &&
	       a->changed_ns == b->changed_ns;
}

static void check_entry(const struct exported *entry, const struct export_record *again)
{
	struct buffer path = { 0 };
	buffer_printf(&path, "/%s/", entry->path);
	REQUIRE(!strstr(path.data, "//") && !strstr(path.data, "/../") &&
	        !strstr(path.data, "/./"));
	buffer_free(&path);
	const struct exported *found = export_record_find(again, entry->path);
	REQUIRE(found != NULL);
	while (!is_same(found, entry))
		REQUIRE(++found < again->at + again->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer text = { 0 }, written = { 0 };
	struct export_record record = { 0 }, again = { 0 };
	buffer_add(&text, data, size);
	if (size && export_record_parse(&record, text.data, size, NULL)) {
		export_record_format(&record, &written);
		REQUIRE(export_record_parse(&again, written.data, written.length, NULL) &&
		        again.count == record.count);
		for (size_t i = 0; i < record.count; i++)
			check_entry(&record.at[i], &again);
	}
	buffer_free(&record.memory);
	buffer_free(&again.memory);
	buffer_free(&written);
	buffer_free(&text);
	return 0;
}
