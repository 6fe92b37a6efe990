#include "libpack/common/io.h"
#include "libpack/extension.h"
#include "libpack/extension/record.h"
#include "tests/faults/starve.h"
#include "tests/unit/harness.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every struct here is a short text, and every callback logs a sign and its struct's id. */
struct note {
	char text[16];
};

static pack_type *type;
static pack_error error;
static char calls[256];
static const char *failing_call = "";

static bool log_call(char sign, const char *id)
{
	char call[32];
	snprintf(call, sizeof call, "%c%s", sign, id);
	const size_t length = strlen(calls);
	snprintf(calls + length, sizeof calls - length, "%s%s", length ? " " : "", call);
	return strcmp(call, failing_call) != 0;
}

static void expect_calls(const char *expected)
{
	ck_assert_str_eq(calls, expected);
	calls[0] = '\0';
}

static bool construct(void *id, void *object, void *data)
{
	(void)object;
	static const struct note zeroed;
	return log_call('+', id) && !memcmp(data, &zeroed, sizeof zeroed);
}

static void destruct(void *id, void *object, void *data)
{
	(void)object, (void)data;
	log_call('-', id);
}

static bool copy(void *id, void *data, const void *original)
{
	*(struct note *)data = *(const struct note *)original;
	return log_call('=', id);
}

static bool read_note(void *id, void *data, const void *bytes, size_t size)
{
	snprintf(data, sizeof(struct note), "%.*s", (int)size, (const char *)bytes);
	return log_call('<', id);
}

static bool write_note(void *id, const void *data, void *bytes, size_t size)
{
	memcpy(bytes, data, size);
	return log_call('>', id);
}

static size_t measure_note(void *id, const void *data)
{
	(void)id;
	return strlen(data);
}

static void done(void *id)
{
	log_call('!', id);
}

static const pack_extension_stream stream = { sizeof stream, read_note, write_note, measure_note };

static pack_extension note_named(const char *id)
{
	return (pack_extension){ sizeof(pack_extension),
		                 id,
		                 sizeof(struct note),
		                 0,
		                 (void *)id,
		                 construct,
		                 destruct,
		                 copy };
}

static size_t extend(pack_extension extension)
{
	return pack_type_extend(type, &extension, &error);
}

/* Replaces `type` by a "thing" with a saved extension for each of the letters a to c given. */
static void set_type(const char *letters)
{
	static const char *const ids[] = { "a", "b", "c" };
	const pack_extension base = note_named("thing");
	pack_type_destroy(type);
	type = pack_type_create(&base, &error);
	ck_assert(type && pack_type_stream(type, "thing", &stream, &error));
	for (; *letters; letters++) {
		const char *id = ids[*letters - 'a'];
		ck_assert(extend(note_named(id)) && pack_type_stream(type, id, &stream, &error));
	}
	calls[0] = '\0';
	failing_call = "";
}

static char *note_of(void *object, const char *id)
{
	return (char *)object + pack_type_offset(type, id);
}

static void *new_object(const char *a, const char *b)
{
	void *object = pack_object_new(type, &error);
	ck_assert_ptr_nonnull(object);
	snprintf(note_of(object, "a"), sizeof(struct note), "%s", a);
	snprintf(note_of(object, "b"), sizeof(struct note), "%s", b);
	return object;
}

/* Frees the object, and gives its record, which lasts for the test. */
static struct span save(void *object)
{
	size_t size;
	ck_assert_ptr_nonnull(object);
	void *record = pack_object_write(object, &size, &error);
	ck_assert_ptr_nonnull(record);
	void *lasting = memcpy(arena_alloc(&test_arena, size, 1), record, size);
	free(record);
	pack_object_free(object);
	return (struct span){ lasting, size };
}

static void *restore(struct span record)
{
	return pack_object_read(type, record.bytes, record.size, NULL, &error);
}

static void expect_failure(const void *result, int code, const char *message)
{
	ck_assert_ptr_null(result);
	ck_assert_int_eq(error.code, code);
	ck_assert_msg(strstr(error.message, message), "%s", error.message);
}

static void expect_refusal(bool result, int code, const char *message)
{
	expect_failure(result ? &error : NULL, code, message);
}

START_TEST(constructors_run_as_registered_and_destructors_in_reverse)
{
	set_type("cab");
	pack_object_free(pack_object_new(type, &error));
	expect_calls("+thing +c +a +b -b -a -c -thing");
}

START_TEST(failed_constructor_unwinds_those_before_it)
{
	set_type("abc");
	failing_call = "+b";
	expect_failure(pack_object_new(type, &error), PACK_ERROR_REFUSED, "constructor of b");
	expect_calls("+thing +a +b -a -thing");
	failing_call = "+thing";
	ck_assert_ptr_null(pack_object_new(type, NULL));
	expect_calls("+thing");
	ck_assert_uint_eq(pack_type_count(type), 0);
}

START_TEST(freed_object_is_the_next_one_given_out_and_zeroed)
{
	set_type("ab");
	void *first = new_object("dirt", "dirt"), *second = new_object("", "");
	const uintptr_t address = (uintptr_t)first;
	pack_object_free(first);
	first = pack_object_new(type, &error);
	ck_assert_uint_eq((uintptr_t)first, address);
	ck_assert_uint_eq(pack_type_count(type), 2);
	pack_object_free(first);
	pack_object_free(second);
}

enum { MOST_EXTENSIONS = 12, MANY_OBJECTS = 40 };

struct layout {
	char id[2];
	size_t offset, size, alignment;
};

static void check_layout(const struct layout *layouts)
{
	unsigned char *objects[MANY_OBJECTS];
	const struct layout *end = layouts + MOST_EXTENSIONS;
	for (int i = 0; i < MANY_OBJECTS; i++) {
		objects[i] = pack_object_new(type, &error);
		for (const struct layout *each = layouts; each < end; each++)
			if (each->offset)
				memset(objects[i] + each->offset, *each->id + i, each->size);
	}
	bool sound = true;
	for (int i = 0; i < MANY_OBJECTS; i++) {
		for (const struct layout *each = layouts; each < end; each++) {
			if (!each->offset)
				continue;
			const unsigned char *data = objects[i] + each->offset;
			sound &= (uintptr_t)data % each->alignment == 0 &&
			         each->offset >= sizeof(struct note) &&
			         each->offset == pack_type_offset(type, each->id);
			for (size_t j = 0; j < each->size; j++)
				sound &= data[j] == *each->id + i;
		}
		pack_object_free(objects[i]);
	}
	ck_assert(sound);
}

START_TEST(structs_are_aligned_and_apart_as_extensions_come_and_go)
{
	uint64_t seed = 6;
	struct layout layouts[MOST_EXTENSIONS] = { 0 };
	set_type("");
	for (int round = 0; round < 300; round++) {
		const uint32_t i = random_below(&seed, MOST_EXTENSIONS);
		struct layout *layout = &layouts[i];
		if (layout->offset) {
			ck_assert(pack_type_retract(type, layout->id, NULL, NULL, &error));
			layout->offset = 0;
		} else {
			*layout = (struct layout){ { (char)('A' + i) },
				                   0,
				                   random_below(&seed, 70),
				                   (size_t)1 << random_below(&seed, 13) };
			layout->offset = extend((pack_extension){ .size = sizeof(pack_extension),
			                                          .id = layout->id,
			                                          .data_size = layout->size,
			                                          .alignment = layout->alignment });
			ck_assert_uint_ne(layout->offset, 0);
		}
		check_layout(layouts);
	}
}

START_TEST(room_of_a_retracted_extension_is_used_again)
{
	set_type("abc");
	const size_t offset = pack_type_offset(type, "b");
	ck_assert(pack_type_retract(type, "b", done, "b", &error));
	expect_calls("!b");
	ck_assert_uint_eq(pack_type_offset(type, "b"), 0);
	ck_assert_uint_eq(extend(note_named("d")), offset);
	pack_object_free(pack_object_new(type, &error));
	expect_calls("+thing +a +c +d -d -c -a -thing");
}

START_TEST(extension_of_an_empty_type_is_not_at_offset_zero)
{
	const pack_extension empty = { .size = sizeof empty, .id = "empty" };
	pack_type_destroy(type);
	type = pack_type_create(&empty, &error);
	ck_assert_uint_eq(extend(note_named("a")), _Alignof(max_align_t));
}

static const struct {
	pack_extension extension;
	int code;
	const char *message;
} unfit[] = {
	{ { .id = "x" }, PACK_ERROR_USAGE, "sizeof(pack_extension)" },
	{ { .size = sizeof(pack_extension) }, PACK_ERROR_USAGE, "needs an id" },
	{ { .size = sizeof(pack_extension), .id = "" }, PACK_ERROR_USAGE, "needs an id" },
	{ { .size = sizeof(pack_extension), .id = "x", .alignment = 24 },
	  PACK_ERROR_USAGE,
	  "power of two" },
	{ { .size = sizeof(pack_extension), .id = "x", .alignment = 8192 },
	  PACK_ERROR_USAGE,
	  "4096" },
	{ { .size = sizeof(pack_extension), .id = "x", .data_size = SIZE_MAX },
	  PACK_ERROR_USAGE,
	  "1 GiB" },
	{ { .size = sizeof(pack_extension), .id = "x", .data_size = 1 << 30 },
	  PACK_ERROR_REFUSED,
	  "1 GiB" },
	{ { .size = sizeof(pack_extension), .id = "a" }, PACK_ERROR_REFUSED, "already has a" },
	{ { .size = sizeof(pack_extension), .id = "thing" }, PACK_ERROR_REFUSED, "already has" },
};

START_TEST(unfit_extension_gets_offset_zero_and_a_reason)
{
	set_type("a");
	expect_refusal(extend(unfit[_i].extension), unfit[_i].code, unfit[_i].message);
}

START_TEST(stream_needs_its_struct_and_all_three_callbacks)
{
	const pack_extension_stream partial = { sizeof partial, read_note, write_note, NULL };
	set_type("a");
	expect_refusal(pack_type_stream(type, "b", &stream, &error), PACK_ERROR_NOT_FOUND,
	               "no extension b");
	expect_refusal(pack_type_stream(type, "a", &partial, &error), PACK_ERROR_USAGE, "measure");
	expect_refusal(pack_type_retract(type, "thing", NULL, NULL, &error), PACK_ERROR_NOT_FOUND,
	               "no extension");
}

START_TEST(older_and_newer_callers_structs_both_work)
{
	struct {
		pack_extension known;
		const char *later_field;
	} longer = { note_named("b"), "of a later libpack" };
	pack_extension shorter = note_named("a");
	shorter.size = offsetof(pack_extension, destruct);
	longer.known.size = sizeof longer;
	set_type("");
	ck_assert(extend(shorter) && pack_type_extend(type, &longer.known, &error));
	pack_object_free(pack_object_new(type, &error));
	expect_calls("+thing +a +b -b -thing");
}

START_TEST(registering_is_refused_while_objects_exist)
{
	set_type("a");
	void *object = pack_object_new(type, &error);
	expect_refusal(extend(note_named("b")), PACK_ERROR_REFUSED,
	               "while objects of the type thing");
	expect_refusal(pack_type_stream(type, "a", &stream, &error), PACK_ERROR_REFUSED,
	               "while objects");
	pack_object_free(object);
	ck_assert_uint_ne(extend(note_named("b")), 0);
}

START_TEST(copy_takes_the_callback_else_the_bytes_unless_they_are_owned)
{
	pack_extension plain = note_named("b"), owning = note_named("c");
	plain.copy = owning.copy = NULL;
	plain.destruct = NULL;
	set_type("a");
	ck_assert(extend(plain) && extend(owning));
	void *original = new_object("by callback", "by bytes");
	*note_of(original, "c") = 'x';
	calls[0] = '\0';
	void *twin = pack_object_copy(original, &error);
	expect_calls("+thing +a +b +c =thing =a");
	ck_assert_str_eq(note_of(twin, "a"), "by callback");
	ck_assert_str_eq(note_of(twin, "b"), "by bytes");
	ck_assert_str_eq(note_of(twin, "c"), "");

	failing_call = "=a";
	expect_failure(pack_object_copy(original, &error), PACK_ERROR_REFUSED,
	               "a could not be copied");
	expect_calls("+thing +a +b +c =thing =a -c -a -thing");
	pack_object_free(twin);
	pack_object_free(original);
}

START_TEST(retracted_extension_serves_old_objects_until_the_last_is_freed)
{
	set_type("ab");
	void *old = new_object("x", "y");
	ck_assert(pack_type_retract(type, "a", done, "a", &error));
	expect_calls("+thing +a +b");
	void *young = pack_object_new(type, &error);
	expect_calls("+thing +b");
	void *twin = pack_object_copy(old, &error);
	expect_calls("+thing +a +b =thing =a =b");
	save(old);
	expect_calls(">a >b -b -a -thing");
	pack_object_free(twin);
	expect_calls("-b -a -thing !a");
	pack_object_free(young);
	expect_calls("-b -thing");
}

static void *victim;

static void destruct_and_free_victim(void *id, void *object, void *data)
{
	(void)object, (void)data;
	void *other = victim;
	victim = NULL;
	log_call('-', id);
	pack_object_free(other);
}

START_TEST(destructor_may_free_the_last_user_of_a_retracted_extension)
{
	pack_extension killer = note_named("b");
	killer.destruct = destruct_and_free_victim;
	set_type("a");
	extend(killer);
	victim = pack_object_new(type, &error);
	pack_type_retract(type, "a", done, "a", &error);
	void *object = pack_object_new(type, &error);
	/* The type itself has to last through all of it. */
	pack_type_destroy(type);
	type = NULL;
	calls[0] = '\0';
	pack_object_free(object);
	expect_calls("-b -b -a -thing !a -thing");
}

START_TEST(sections_are_read_as_registered_and_empty_ones_are_not_written)
{
	set_type("cba");
	const struct span record = save(new_object("one", "two"));
	ck_assert_ptr_null(memmem(record.bytes, record.size, "\1c", 2));
	calls[0] = '\0';
	void *object = restore(record);
	expect_calls("+thing +c +b +a <b <a");
	ck_assert_str_eq(note_of(object, "a"), "one");
	ck_assert_str_eq(note_of(object, "b"), "two");
	pack_object_free(object);
}

START_TEST(section_of_an_absent_extension_survives_saves_and_copies)
{
	set_type("ab");
	const struct span with = save(new_object("one", "two"));
	set_type("b");
	void *object = restore(with);
	ck_assert_int_eq(span_compare(save(pack_object_copy(object, &error)), with), 0);
	*note_of(object, "b") = 'T';
	const struct span without = save(object);
	set_type("ba");
	object = restore(without);
	ck_assert_str_eq(note_of(object, "a"), "one");
	ck_assert_str_eq(note_of(object, "b"), "Two");
	pack_object_free(object);
}

START_TEST(failed_read_or_write_gives_nothing)
{
	size_t size;
	set_type("ab");
	void *object = new_object("one", "two");
	failing_call = ">b";
	expect_failure(pack_object_write(object, &size, &error), PACK_ERROR_REFUSED,
	               "b could not be written");
	failing_call = "<a";
	const struct span record = save(object);
	calls[0] = '\0';
	expect_failure(restore(record), PACK_ERROR_DAMAGED, "a could not read");
	expect_calls("+thing +a +b <a -b -a -thing");
	ck_assert_uint_eq(pack_type_count(type), 0);
}

START_TEST(every_truncation_and_flipped_bit_is_refused_before_any_callback)
{
	set_type("ab");
	const struct span record = save(new_object("one", "two"));
	unsigned char *bytes = (unsigned char *)record.bytes;
	calls[0] = '\0';
	for (size_t size = 0; size < record.size; size++)
		expect_failure(restore((struct span){ bytes, size }), PACK_ERROR_DAMAGED,
		               "cut short");
	for (size_t bit = 0; bit < record.size * 8; bit++) {
		bytes[bit / 8] ^= 1U << bit % 8;
		ck_assert_ptr_null(restore(record));
		bytes[bit / 8] ^= 1U << bit % 8;
	}
	expect_calls("");
}

/* The record is "PKOB" VERSION SIZE "\5thing" "\1a" SIZE "one" "\1b" SIZE "two" CRC. */
static const struct {
	size_t at;
	unsigned char byte;
	int code;
	const char *message;
} edits[] = {
	{ 0, 'Z', PACK_ERROR_DAMAGED, "not a saved object" },
	{ 4, 2, PACK_ERROR_VERSION, "format 2" },
	{ 8, 3, PACK_ERROR_DAMAGED, "impossible size" },
	{ 13, 'T', PACK_ERROR_DAMAGED, "not of the type thing" },
	{ 19, 'b', PACK_ERROR_DAMAGED, "malformed" },
	{ 19, 'c', PACK_ERROR_DAMAGED, "malformed" },
	{ 23, 0xff, PACK_ERROR_DAMAGED, "malformed" },
};

START_TEST(unsound_record_is_refused_despite_its_checksum)
{
	set_type("ab");
	const struct span record = save(new_object("one", "two"));
	unsigned char *bytes = (unsigned char *)record.bytes;
	bytes[edits[_i].at] = edits[_i].byte;
	record_seal(bytes, record.size);
	expect_failure(restore(record), edits[_i].code, edits[_i].message);
}

START_TEST(stream_of_format_1_is_read_and_written_back)
{
	struct buffer file = { 0 };
	ck_assert(
		read_file(AT_FDCWD, "tests/fixtures/extension-stream-1.bin", 0, 4096, &file, NULL));
	const unsigned char *bytes = (const unsigned char *)file.data;
	size_t used;
	set_type("ab");
	void *object = pack_object_read(type, bytes, file.length, &used, &error);
	ck_assert_str_eq(object, "host");
	ck_assert_str_eq(note_of(object, "a"), "first");
	ck_assert_str_eq(note_of(object, "b"), "second");
	ck_assert_int_eq(span_compare(save(object), (struct span){ bytes, used }), 0);
	const struct span rest = { bytes + used, file.length - used };
	ck_assert_int_eq(span_compare(save(restore(rest)), rest), 0);
	buffer_free(&file);
}

static bool use_every_allocation(struct span record)
{
	const pack_extension base = note_named("thing"), extension = note_named("a");
	size_t size = 0;
	pack_type *own = pack_type_create(&base, &error);
	const bool extended = own && pack_type_extend(own, &extension, &error);
	void *object =
		extended ? pack_object_read(own, record.bytes, record.size, NULL, &error) : NULL;
	void *twin = object ? pack_object_copy(object, &error) : NULL;
	void *written = twin ? pack_object_write(twin, &size, &error) : NULL;
	const bool same = written && !span_compare(record, (struct span){ written, size });
	free(written);
	pack_object_free(twin);
	pack_object_free(object);
	pack_type_destroy(own);
	return same;
}

START_TEST(any_allocation_may_fail)
{
	set_type("ab");
	const struct span record = save(new_object("one", "two"));
	for (unsigned long nth = 1;; nth++) {
		starve_at(nth);
		const bool ok = use_every_allocation(record);
		if (!starve_end()) {
			ck_assert(ok && nth > 1);
			break;
		}
		expect_refusal(ok, PACK_ERROR_MEMORY, "out of memory");
	}
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, constructors_run_as_registered_and_destructors_in_reverse);
	tcase_add_test(tests, failed_constructor_unwinds_those_before_it);
	tcase_add_test(tests, freed_object_is_the_next_one_given_out_and_zeroed);
	tcase_add_test(tests, structs_are_aligned_and_apart_as_extensions_come_and_go);
	tcase_add_test(tests, room_of_a_retracted_extension_is_used_again);
	tcase_add_test(tests, extension_of_an_empty_type_is_not_at_offset_zero);
	tcase_add_loop_test(tests, unfit_extension_gets_offset_zero_and_a_reason, 0,
	                    COUNT_OF(unfit));
	tcase_add_test(tests, stream_needs_its_struct_and_all_three_callbacks);
	tcase_add_test(tests, older_and_newer_callers_structs_both_work);
	tcase_add_test(tests, registering_is_refused_while_objects_exist);
	tcase_add_test(tests, copy_takes_the_callback_else_the_bytes_unless_they_are_owned);
	tcase_add_test(tests, retracted_extension_serves_old_objects_until_the_last_is_freed);
	tcase_add_test(tests, destructor_may_free_the_last_user_of_a_retracted_extension);
	tcase_add_test(tests, sections_are_read_as_registered_and_empty_ones_are_not_written);
	tcase_add_test(tests, section_of_an_absent_extension_survives_saves_and_copies);
	tcase_add_test(tests, failed_read_or_write_gives_nothing);
	tcase_add_test(tests, every_truncation_and_flipped_bit_is_refused_before_any_callback);
	tcase_add_loop_test(tests, unsound_record_is_refused_despite_its_checksum, 0,
	                    COUNT_OF(edits));
	tcase_add_test(tests, stream_of_format_1_is_read_and_written_back);
	tcase_add_test(tests, any_allocation_may_fail);
}
