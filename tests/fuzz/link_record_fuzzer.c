/* No record, however damaged, claims anything but a plain name in its folder. */
#include "daemon/publish/links/record.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct link_record record;
	if (link_record_parse((const char *)data, size, &record, &report)) {
		LIST_EACH (claim, &record.claims) {
			REQUIRE(record.folder && claim->target);
			REQUIRE(*claim->name && *claim->name != '.' && !strchr(claim->name, '/'));
		}
	}
	arena_free(&arena);
	return 0;
}
