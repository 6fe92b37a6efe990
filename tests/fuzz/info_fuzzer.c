/* An Info becomes a pack's record. Byte 0x01 ends a file: the first is Info, the others are a, b
 * and so on, for it to include. */
#include "daemon/index/pack/pack.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>

struct input {
	const char *bytes;
	size_t size;
	struct arena arena;
};

static const char *read_part(void *context, const char *path, size_t limit, struct buffer *out)
{
	const struct input *input = context;
	const char *at = input->bytes, *end = at + input->size;
	if (*path == '/' || strncmp(path, "../", 3) == 0 || strstr(path, "/../"))
		abort();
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

static void expect_text(const char *text)
{
	if (!utf8_is_valid(text, strlen(text)))
		abort();
}

static void read_pack(void *context)
{
	struct input *input = context;
	struct info info = { 0 };
	info_read(&input->arena, &(struct info_reader){ read_part, input, NULL }, "Info", &info);
	const struct pack_site site = { .path = "/r/t.a_1.pack" };
	const struct pack *pack =
		arena_own_pack(&input->arena, pack_create(&input->arena, &site, &info));
	for (size_t i = 0; i < pack->info.count; i++) {
		const struct info_value *value = &pack->info.values[i];
		if (info_find(&pack->info, value->key) != value ||
		    (value->count != 1 && !(value->flags & INFO_LIST)))
			abort();
		expect_text(value->key);
		for (size_t item = 0; item < value->count; item++)
			expect_text(value->items[item]);
	}
	LIST_EACH (problem, &pack->problems)
		expect_text(problem->message);
	if (!pack->invalid && id_fault(pack->id.text))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { (const char *)data, size, { 0 } };
	attempt(read_pack, &input);
	arena_free(&input.arena);
	return 0;
}
