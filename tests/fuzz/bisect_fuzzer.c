/* The record of a bisect, and the search on whatever verdicts it has. */
#include "daemon/bisect/search.h"
#include "tests/fuzz/fuzz.h"

/* Among made-up rules: each even member requires the one at a third of its place. */
static void search(const struct bisect_record *record, struct arena *arena)
{
	const size_t count = strlen(record->suspects);
	index_list *required = NEW_ARRAY(arena, index_list, count);
	for (uint32_t i = 2; i < count; i += 2)
		if (record->suspects[i] == '1' && record->suspects[i / 3] == '1')
			LIST_ADD(arena, &required[i], i / 3);
	const char *set = bisect_search(arena, record, required).set;
	for (size_t i = 0; i < count; i++) {
		if (set[i] == '1') {
			REQUIRE(record->suspects[i] == '1');
			REQUIRE(!required[i].count || set[i / 3] == '1');
		}
	}
}

static void check_round_trip(const struct bisect_record *record, struct report *report)
{
	struct buffer *text = arena_buffer(report->arena);
	struct bisect_record again;
	bisect_record_write(record, text);
	REQUIRE(bisect_record_parse(text->data, text->length, &again, report));
	REQUIRE(again.order_number == record->order_number &&
	        again.is_automatic == record->is_automatic &&
	        strcmp(again.suspects, record->suspects) == 0 &&
	        strcmp(again.step, record->step) == 0 &&
	        again.trials.count == record->trials.count);
	for (size_t i = 0; i < again.trials.count; i++)
		REQUIRE(again.trials.at[i].verdict == record->trials.at[i].verdict &&
		        strcmp(again.trials.at[i].set, record->trials.at[i].set) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct bisect_record record;
	if (bisect_record_parse((const char *)data, size, &record, &report)) {
		check_round_trip(&record, &report);
		search(&record, &arena);
	}
	arena_free(&arena);
	return 0;
}
