/* A ZIP as `install` takes it apart: nothing that it admits may lead outside. */
#include "daemon/store/layout.h"

#include <stdlib.h>
#include <string.h>

static void check_portion(const struct portion *portion, struct arena *arena)
{
	for (size_t i = 0; i < portion->count; i++) {
		const char *path = portion->entries[i].path;
		if (*path == '/' || strstr(arena_printf(arena, "/%s/", path), "/../") ||
		    strncmp(path, portion->path, strlen(portion->path)) != 0)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	const struct zip_source source = { .fd = -1, .memory = data, .size = size };
	struct allowance allowance = { 1 << 22, "the fuzzer's limit" };
	struct incoming zip;
	if (incoming_open(&zip, source, "x.zip", allowance, &report)) {
		const struct layout layout = layout_of(&zip, &arena);
		LIST_EACH (portion, &layout.portions)
			check_portion(portion, &arena);
	}
	if (!incoming_audit(source, "x.zip", &allowance, &report) && !report.message)
		abort();
	arena_free(&arena);
	return 0;
}
