#include "libpack/view/inflated.h"
#include "tests/unit/harness.h"
#include "tests/unit/zip_maker.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pack_error error;

static struct zip_source source_of(struct zip_maker *maker, const char *comment)
{
	struct buffer *zip = arena_buffer(&test_arena);
	*zip = zip_maker_finish(maker, comment);
	return (struct zip_source){ -1, (const unsigned char *)zip->data, 0, zip->length, NULL };
}

static struct zip_record first_record(const struct zip_source *source)
{
	struct zip_directory directory;
	struct zip_record record;
	ck_assert(zip_find_directory(source, &directory, &error));
	ck_assert(zip_parse_record(source->memory + directory.offset, directory.size, &record));
	return record;
}

static unsigned char *compressible(size_t size)
{
	unsigned char *bytes = NEW_ARRAY(&test_arena, unsigned char, size);
	uint64_t seed = size;
	for (size_t i = 0; i < size; i++)
		bytes[i] = i > 9000 && i / 50 % 2 ? bytes[i - 9000] : random_below(&seed, 16);
	return bytes;
}

START_TEST(only_a_whole_zip_has_a_directory)
{
	struct zip_maker inner = { .wide = _i & 1 }, outer = { .wide = _i & 1 };
	zip_maker_add(&inner, "Info", "inner", 5, ZIP_STORED);
	const struct zip_source nested = source_of(&inner, "");
	zip_maker_add(&outer, "a.pack", nested.memory, nested.size, ZIP_STORED);
	struct zip_source source = source_of(&outer, _i & 2 ? "PK\5\6 is in this comment too" : "");
	const struct zip_record record = first_record(&source);
	ck_assert_str_eq(arena_slice(&test_arena, record.name, record.name_length), "a.pack");
	ck_assert_uint_eq(record.entry.size, nested.size);
	ck_assert_uint_eq(record.entry.offset, 0);
	struct zip_directory directory;
	while (source.size--) {
		ck_assert(!zip_find_directory(&source, &directory, &error));
		ck_assert_int_eq(error.code, PACK_ERROR_DAMAGED);
	}
}

START_TEST(bytes_may_follow_a_zip_but_not_precede_it)
{
	struct zip_maker maker = { .wide = _i & 1 };
	zip_maker_add(&maker, "x", "x", 1, ZIP_STORED);
	const struct zip_source zip = source_of(&maker, _i & 2 ? "a comment" : "");
	enum { FRONT = 7, BACK = 1 << 20 };
	unsigned char *bytes = NEW_ARRAY(&test_arena, unsigned char, FRONT + zip.size + BACK);
	memcpy(bytes + FRONT, zip.memory, zip.size);
	static const char signatures[] = "PK\5\5\0\0PK\5\6";
	memcpy(bytes + FRONT + zip.size, signatures, sizeof signatures);
	const size_t trailers[] = { 0, 1, 6, 10240, BACK };
	for (size_t i = 0; i < COUNT_OF(trailers); i++) {
		struct zip_source source = { -1, bytes + FRONT, 0, zip.size + trailers[i], NULL };
		ck_assert_uint_eq(first_record(&source).entry.size, 1);
		source = (struct zip_source){ -1, bytes, 0, source.size + FRONT, NULL };
		struct zip_directory directory;
		ck_assert(!zip_find_directory(&source, &directory, &error));
		ck_assert_ptr_nonnull(strstr(error.message, "in front"));
	}
}

START_TEST(a_stream_reads_any_part)
{
	enum { SIZE = 3000000, MOST = 300000 };
	const unsigned char *content = compressible(SIZE);
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", content, SIZE, _i ? ZIP_DEFLATED : ZIP_STORED);
	const struct zip_source source = source_of(&maker, "");
	const struct zip_entry entry = first_record(&source).entry;
	struct zip_stream *stream = zip_stream_open(&source, &entry, &error);
	unsigned char *part = NEW_ARRAY(&test_arena, unsigned char, SIZE);
	uint64_t seed = 1;
	for (int i = 0; i < 200; i++) {
		const size_t size = random_below(&seed, i % 2 ? MOST : 100);
		const size_t offset = random_below(&seed, SIZE - size);
		ck_assert(zip_stream_read(stream, part, size, offset, &error));
		ck_assert(memcmp(part, content + offset, size) == 0);
	}
	ck_assert(zip_stream_read(stream, part, SIZE, 0, &error));
	ck_assert(memcmp(part, content, SIZE) == 0);
	zip_stream_close(stream);
}

struct shared_entry {
	struct zip_source source;
	struct zip_entry entry;
	const unsigned char *content;
	struct zip_restarts *restarts;
	uint64_t seed;
	bool ok;
};

/* Jumps, runs forward and short steps back, each through a new stream. */
static void *read_parts(void *context)
{
	enum { MOST = 70000 };
	struct shared_entry *shared = context;
	const size_t whole = shared->entry.size;
	unsigned char part[MOST];
	size_t offset = 0;
	shared->ok = true;
	for (int i = 0; shared->ok && i < 150; i++) {
		const size_t back = random_below(&shared->seed, i % 3 ? 1 : 40000);
		offset = i % 4 && offset < whole && back <= offset
		                 ? offset - back
		                 : random_below(&shared->seed, whole);
		size_t size = random_below(&shared->seed, i % 2 ? MOST : 100);
		size = size < whole - offset ? size : whole - offset;
		struct zip_stream *stream = zip_stream_open_with(&shared->source, &shared->entry,
		                                                 shared->restarts, NULL);
		shared->ok = stream && zip_stream_read(stream, part, size, offset, NULL) &&
		             memcmp(part, shared->content + offset, size) == 0;
		zip_stream_close(stream);
		offset += size;
		if (i % 50 == 20)
			zip_restarts_halve(shared->restarts);
	}
	return NULL;
}

START_TEST(threads_share_restarts_whose_memory_is_bounded)
{
	enum { SIZE = 1 << 20, THREADS = 4 };
	const size_t most_points = _i ? 5 : 1024;
	const unsigned char *content = compressible(SIZE);
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", content, SIZE, ZIP_DEFLATED);
	const struct zip_source source = source_of(&maker, "");
	struct zip_restarts *restarts = zip_restarts_create(SIZE, most_points);
	struct shared_entry shared[THREADS];
	pthread_t threads[THREADS];
	for (size_t i = 0; i < THREADS; i++) {
		shared[i] = (struct shared_entry){ source,  first_record(&source).entry,
			                           content, restarts,
			                           i + 1,   false };
		ck_assert_int_eq(pthread_create(&threads[i], NULL, read_parts, &shared[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
	for (size_t i = 0; i < THREADS; i++)
		ck_assert(shared[i].ok);
	ck_assert_uint_gt(zip_restarts_memory(restarts), 0);
	ck_assert_uint_le(zip_restarts_memory(restarts), most_points * (40 << 10));
	zip_restarts_release(restarts);
}

/* The limit on skipping counts the work, where a clock could not. */
START_TEST(after_one_pass_a_read_starts_near_its_offset)
{
	enum { SIZE = 2 << 20, GAP = 1 << 16 };
	unsigned char *content =
		_i ? compressible(SIZE) : NEW_ARRAY(&test_arena, unsigned char, SIZE);
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", content, SIZE, ZIP_DEFLATED);
	const struct zip_source source = source_of(&maker, "");
	const struct zip_entry entry = first_record(&source).entry;
	struct zip_stream *stream = zip_stream_open(&source, &entry, &error);
	const struct zip_source inflated = zip_stream_as_source(stream);
	unsigned char byte;
	zip_stream_limit_skips(stream, SIZE / 2);
	ck_assert(!zip_source_read(&inflated, &byte, 1, SIZE - 1, &error));
	zip_stream_limit_skips(stream, SIZE);
	ck_assert(zip_source_read(&inflated, &byte, 1, SIZE - 1, &error));
	uint64_t seed = 1;
	for (int i = 0; i < 100; i++) {
		const size_t offset = random_below(&seed, SIZE);
		zip_stream_limit_skips(stream, GAP);
		ck_assert(zip_source_read(&inflated, &byte, 1, offset, &error));
		ck_assert_uint_eq(byte, content[offset]);
	}
	zip_stream_close(stream);
}

START_TEST(the_cache_thins_out_old_restarts_before_it_drops_them)
{
	enum { SIZE = 8 << 20, ENTRIES = 14, BUDGET = 64 << 20 };
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", NEW_ARRAY(&test_arena, char, SIZE), SIZE, ZIP_DEFLATED);
	const struct zip_source source = source_of(&maker, "");
	struct entry_key key = { .steps = { first_record(&source).entry }, .step_count = 1 };
	struct inflated_cache *cache = inflated_cache_create(NULL);
	struct zip_restarts *all[ENTRIES];
	size_t whole = 0, kept = 0;
	for (size_t i = 0; i < ENTRIES; i++) {
		key.file.inode = i;
		all[i] = inflated_restarts(cache, &key, 1024);
		struct zip_stream *stream =
			zip_stream_open_with(&source, key.steps, all[i], &error);
		const struct zip_source inflated = zip_stream_as_source(stream);
		ck_assert(zip_source_read(&inflated, &(char){ 0 }, 1, SIZE - 1, &error));
		whole += zip_restarts_memory(all[i]);
		zip_stream_close(stream);
	}
	for (size_t i = 0; i < ENTRIES; i++) {
		key.file.inode = i;
		struct zip_restarts *again = inflated_restarts(cache, &key, 1024);
		ck_assert_ptr_eq(again, all[i]);
		zip_restarts_release(again);
	}
	for (size_t i = 0; i < ENTRIES; i++) {
		kept += zip_restarts_memory(all[i]);
		zip_restarts_release(all[i]);
	}
	ck_assert_uint_gt(whole, BUDGET);
	ck_assert_uint_le(kept, BUDGET);
	inflated_cache_release(cache);
}

/* In two halves, with a step back between them. */
static bool stream_whole(const struct zip_source *source, const struct zip_entry *entry,
                         unsigned char *out)
{
	const size_t half = entry->size / 2;
	struct zip_stream *stream = zip_stream_open(source, entry, &error);
	const bool ok = stream && zip_stream_read(stream, out, half + 1, 0, &error) &&
	                zip_stream_read(stream, out + half, entry->size - half, half, &error);
	zip_stream_close(stream);
	return ok;
}

START_TEST(a_flipped_bit_never_gives_other_bytes)
{
	enum { SIZE = 400 };
	const unsigned char *content = compressible(SIZE);
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", content, SIZE, _i ? ZIP_DEFLATED : ZIP_STORED);
	const struct zip_source source = source_of(&maker, "");
	const struct zip_entry entry = first_record(&source).entry;
	unsigned char *zip = (unsigned char *)source.memory, streamed[SIZE];
	size_t refused = 0;
	for (size_t bit = 0; bit < source.size * 8; bit++) {
		zip[bit / 8] ^= 1 << bit % 8;
		void *whole = zip_read(&source, &entry, &error);
		ck_assert(whole ? !memcmp(whole, content, SIZE) : error.code == PACK_ERROR_DAMAGED);
		ck_assert(!stream_whole(&source, &entry, streamed) ||
		          !memcmp(streamed, content, SIZE));
		refused += !whole;
		free(whole);
		zip[bit / 8] ^= 1 << bit % 8;
	}
	ck_assert_uint_ge(refused, entry.packed_size * 7);
}

START_TEST(a_wrong_size_or_offset_is_refused)
{
	enum { SIZE = 5000 };
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "x", compressible(SIZE), SIZE, ZIP_DEFLATED);
	const struct zip_source source = source_of(&maker, "");
	struct zip_entry entry = first_record(&source).entry;
	uint64_t *const fields[] = { &entry.size, &entry.offset, &entry.packed_size };
	uint64_t *field = fields[_i];
	const uint64_t lies[] = { *field - 9, _i == 2 ? source.size : *field + 1, UINT64_MAX - 20 };
	unsigned char out[SIZE + 1];
	for (size_t i = 0; i < COUNT_OF(lies); i++) {
		*field = lies[i];
		ck_assert_ptr_null(zip_read(&source, &entry, &error));
		ck_assert_int_eq(error.code, PACK_ERROR_DAMAGED);
		ck_assert(!stream_whole(&source, &entry, out));
	}
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_a_whole_zip_has_a_directory, 0, 4);
	tcase_add_loop_test(tests, bytes_may_follow_a_zip_but_not_precede_it, 0, 4);
	tcase_add_loop_test(tests, a_stream_reads_any_part, 0, 2);
	tcase_add_loop_test(tests, threads_share_restarts_whose_memory_is_bounded, 0, 2);
	tcase_add_loop_test(tests, after_one_pass_a_read_starts_near_its_offset, 0, 2);
	tcase_add_test(tests, the_cache_thins_out_old_restarts_before_it_drops_them);
	tcase_add_loop_test(tests, a_flipped_bit_never_gives_other_bytes, 0, 2);
	tcase_add_loop_test(tests, a_wrong_size_or_offset_is_refused, 0, 3);
}
