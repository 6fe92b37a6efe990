/* No record, however damaged, claims anything but a plain name in its folder. */
#include "daemon/publish/links/record.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	struct link_record record;
	if (link_record_parse((const char *)data, size, &record, &report)) {
		LIST_EACH (claim, &record.claims) {
			if (!record.folder || !claim->target || strchr(claim->name, '/') ||
			    strchr(".", *claim->name))
				abort();
		}
	}
	arena_free(&arena);
	return 0;
}
