/* The patches of a packd.conf, applied to a pack. Applying them again has to change nothing. */
#include "daemon/index/pack/patch.h"
#include "tests/fuzz/fuzz.h"

static const char *read_input(void *context, const char *path, size_t limit, struct buffer *out)
{
	static const char info[] =
		"version: 1.2\nrequires <b, \"c<2 | d\">\nconflicts <e>\nalias <x>";
	const struct fuzz_input *input = context;
	(void)limit;
	if (strcmp(path, "Info") == 0)
		buffer_add_text(out, info);
	else
		buffer_add(out, input->bytes, input->size);
	return NULL;
}

static void try_patches(struct arena *arena, struct fuzz_input *input)
{
	struct info config = { 0 }, info = { 0 };
	info_read(arena, &(struct info_reader){ read_input, input, PATCH_TYPE }, "packd.conf",
	          &config);
	info_read(arena, &(struct info_reader){ read_input, input, NULL }, "Info", &info);
	const struct patches read = patches_read(arena, &config, "/w/packd.conf", &config.problems);
	const struct patches copy = patches_copy(arena, &read);
	const struct pack *pack = arena_own_pack(
		arena, pack_create(arena, &(struct pack_site){ .path = "/w/a.pack" }, &info));
	const struct pack *patched = pack_patched(arena, &read, pack);
	REQUIRE(pack_patched(arena, &copy, patched) == patched);
	REQUIRE(pack_patched(arena, &(struct patches){ 0 }, patched) == pack);
	for (size_t i = 1; i < patched->rules.count; i++)
		REQUIRE(patched->rules.at[i - 1].kind <= patched->rules.at[i].kind);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	try_patches(&arena, &(struct fuzz_input){ (const char *)data, size });
	arena_free(&arena);
	return 0;
}
