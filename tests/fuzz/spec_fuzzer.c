/* Specs, lists and locks. What is accepted has to read the same when it is written out again. */
#include "daemon/order/state/list_file.h"
#include "tests/fuzz/fuzz.h"

static void check_term(const struct term *term, const struct term *again)
{
	REQUIRE(strcmp(term->word.text, again->word.text) == 0 &&
	        term->bound_count == again->bound_count);
	for (size_t i = 0; i < term->bound_count; i++) {
		const struct version *own = &term->bounds[i].version;
		const struct version *next = &term->bounds[(i + 1) % term->bound_count].version;
		REQUIRE(term->bounds[i].allowed == again->bounds[i].allowed &&
		        version_compare(own, &again->bounds[i].version) == 0);
		REQUIRE((version_compare(own, next) < 0) == (version_compare(next, own) > 0));
	}
}

static void try_spec(struct arena *arena, const char *text)
{
	struct spec spec, again;
	if (spec_parse(arena, text, &spec))
		return;
	REQUIRE(!spec_parse(arena, spec.text, &again));
	REQUIRE(strcmp(again.text, spec.text) == 0 && again.count == spec.count);
	for (size_t i = 0; i < spec.count; i++)
		check_term(&spec.terms[i], &again.terms[i]);
}

static void try_lock(struct arena *arena, const char *bytes, size_t size)
{
	struct report report = { .arena = arena };
	struct list_file lock, again;
	if (!list_file_parse("f", bytes, size, &lock, &report) || !lock.is_lock)
		return;
	struct buffer *text = arena_buffer(arena);
	list_file_write(&lock, text);
	REQUIRE(list_file_parse("f", buffer_text(text), text->length, &again, &report) &&
	        again.lines.count == lock.lines.count);
	for (size_t i = 0; i < lock.lines.count; i++) {
		const struct list_line *a = &lock.lines.at[i], *b = &again.lines.at[i];
		REQUIRE(want_same(&a->want, &b->want) && a->dependency == b->dependency);
		REQUIRE(strcmp(a->version, b->version) == 0 && strcmp(a->sha256, b->sha256) == 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	try_spec(&arena, arena_slice(&arena, (const char *)data, size));
	try_lock(&arena, (const char *)data, size);
	arena_free(&arena);
	return 0;
}
