/* A ZIP as `install` takes it apart: nothing that it admits may lead outside. */
#include "daemon/store/archive/layout.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"
#include "tests/fuzz/fuzz.h"

static void check_paths(const struct layout_pack *found, struct arena *arena)
{
	for (size_t i = 0; i < found->count; i++) {
		const char *path = found->entries[i].path;
		REQUIRE(*path != '/' && !strstr(arena_printf(arena, "/%s/", path), "/../"));
		REQUIRE(strncmp(path, found->path, strlen(found->path)) == 0);
		bool was_cut;
		const char *name = pack_name_for(path_name(path), i % 2, &was_cut, arena);
		is_telling_name(name, arena);
		REQUIRE(is_pack_name(name, strlen(name)));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	const struct zip_source source = { .fd = -1, .memory = data, .size = size };
	struct unpack_limit limit = { 1 << 22, "the fuzzer's limit" };
	struct input zip;
	if (input_open_zip(&zip, source, "x.zip", limit, &report)) {
		const struct layout layout = layout_of(&zip, &arena);
		LIST_EACH (found, &layout.packs)
			check_paths(found, &arena);
	}
	/* A report of its own, or the message could be that of the failure above. */
	struct report verdict = { .arena = &arena };
	REQUIRE(input_verify_zip(source, "x.zip", &limit, &verdict) || verdict.message);
	arena_free(&arena);
	return 0;
}
