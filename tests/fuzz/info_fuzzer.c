/* An Info becomes a pack's record. Byte 0x01 ends a file: the first is Info, the others are a, b
 * and so on, for it to include. */
#include "daemon/index/pack/pack.h"
#include "libpack/common/unicode.h"
#include "tests/fuzz/fuzz.h"

static const char *read_part(void *context, const char *path, size_t limit, struct buffer *out)
{
	const struct fuzz_input *input = context;
	const char *at = input->bytes, *end = at + input->size;
	REQUIRE(*path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../"));
	for (int skip = strcmp(path, "Info") == 0 ? 0 : (*path & 0x1f); skip > 0; skip--) {
		at = memchr(at, 1, (size_t)(end - at));
		if (!at)
			return "no such file";
		at++;
	}
	const char *stop = memchr(at, 1, (size_t)(end - at));
	const size_t size = (size_t)((stop ? stop : end) - at);
	if (size > limit)
		return info_too_large;
	buffer_add(out, at, size);
	return NULL;
}

static bool is_text(const char *text)
{
	return utf8_is_valid(text, strlen(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { (const char *)data, size };
	struct arena arena = { 0 };
	struct info info = { 0 };
	info_read(&arena, &(struct info_reader){ read_part, &input, NULL }, "Info", &info);
	const struct pack_site site = { .path = "/r/t.a_1.pack" };
	const struct pack *pack = arena_own_pack(&arena, pack_create(&arena, &site, &info));
	for (size_t i = 0; i < pack->info.count; i++) {
		const struct info_value *value = &pack->info.values[i];
		REQUIRE(is_text(value->key) && info_find(&pack->info, value->key) == value);
		REQUIRE(value->count == 1 || (value->flags & INFO_LIST));
		for (size_t item = 0; item < value->count; item++)
			REQUIRE(is_text(value->items[item]));
	}
	LIST_EACH (problem, &pack->problems)
		REQUIRE(is_text(problem->message));
	REQUIRE(pack->invalid || !id_fault(pack->id.text));
	arena_free(&arena);
	return 0;
}
