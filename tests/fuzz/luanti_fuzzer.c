/* mod.conf, then after a form feed depends.txt. A mod always gets a usable id, a rule names exactly
 * one pack, and an error has a file and a line that exists. */
#include "daemon/index/formats/formats.h"
#include "daemon/index/pack/pack.h"
#include "tests/fuzz/fuzz.h"

static const char *read_part(void *context, const char *path, size_t limit, struct buffer *out)
{
	const struct fuzz_input *input = context;
	const char *cut = memchr(input->bytes, '\f', input->size);
	const size_t first = cut ? (size_t)(cut - input->bytes) : input->size;
	(void)limit;
	if (strcmp(path, "depends.txt") != 0)
		buffer_add(out, input->bytes, first);
	else if (cut)
		buffer_add(out, cut + 1, input->size - first - 1);
	else
		return info_no_such_file;
	return NULL;
}

static void try_mod(struct arena *arena, struct fuzz_input *input, bool is_modpack)
{
	const char *member = "mod";
	const struct mod_source source = { "mod",
		                           { read_part, input, NULL },
		                           is_modpack,
		                           { &member, 1, 1 },
		                           { &member, is_modpack, 1 } };
	struct info info = { 0 };
	mod_read(arena, &format_luanti, &source, &info);
	const struct problem *error = problems_error(&info.problems);
	if (error)
		REQUIRE(*error->origin.file && error->origin.line &&
		        error->origin.line <= input->size + 1);
	const struct pack_site site = { .path = "/r/mod", .format = &format_luanti };
	const struct pack *pack = arena_own_pack(arena, pack_create(arena, &site, &info));
	REQUIRE(!id_fault(pack->id.text) || strlen(pack->id.text) >= 256);
	LIST_EACH (rule, &pack->rules)
		REQUIRE(rule->spec.count == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { (const char *)data, size };
	struct arena arena = { 0 };
	try_mod(&arena, &input, false);
	try_mod(&arena, &input, true);
	arena_free(&arena);
	return 0;
}
