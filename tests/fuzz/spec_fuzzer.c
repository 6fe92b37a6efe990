/* Specs, lists and locks. What is accepted has to read the same when it is written out again. */
#include "daemon/order/state/list_file.h"

#include <stdlib.h>

struct input {
	const char *bytes;
	size_t size;
	struct arena arena;
};

static void try_spec(struct arena *arena, const char *text)
{
	struct spec spec, again;
	if (spec_parse(arena, text, &spec))
		return;
	if (spec_parse(arena, spec.text, &again) || again.count != spec.count)
		abort();
	const struct term *term = spec.terms;
	for (size_t i = 1; i < term->bound_count; i++) {
		const struct version *a = &term->bounds[i - 1].version,
				     *b = &term->bounds[i].version;
		if ((version_compare(a, b) < 0) != (version_compare(b, a) > 0))
			abort();
	}
}

static void try_list(struct input *input)
{
	struct report report = { .arena = &input->arena };
	struct list_file list, again;
	if (!list_file_parse("f", input->bytes, input->size, &list, &report) || !list.is_lock)
		return;
	struct buffer *text = arena_buffer(&input->arena);
	list_file_write(&list, text);
	if (!list_file_parse("f", buffer_text(text), text->length, &again, &report) ||
	    again.lines.count != list.lines.count)
		abort();
	for (size_t i = 0; i < list.lines.count; i++)
		if (strcmp(list.lines.at[i].version, again.lines.at[i].version) != 0 ||
		    strcmp(list.lines.at[i].sha256, again.lines.at[i].sha256) != 0 ||
		    list.lines.at[i].dependency != again.lines.at[i].dependency ||
		    strcmp(list.lines.at[i].want.spec, again.lines.at[i].want.spec) != 0)
			abort();
}

static void try_all(void *context)
{
	struct input *input = context;
	try_spec(&input->arena, arena_slice(&input->arena, input->bytes, input->size));
	try_list(input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { (const char *)data, size, { 0 } };
	attempt(try_all, &input);
	arena_free(&input.arena);
	return 0;
}
