/* Frozen files as stored data: the fixtures of each format, and every small accident to one. */
#include "daemon/store/frozen/freeze.h"
#include "libpack/plugin.h"
#include "libpack/view/frozen.h"
#include "tests/faults/starve.h"
#include "tests/unit/harness.h"
#include "tests/unit/view_sample.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const fixtures[] = { "tests/fixtures/frozen-1/stored",
	                                "tests/fixtures/frozen-1/compressed" };
static pack_error error;

/* Conversion is what other machines do, and changes nothing on this one. */
static const pack_view *opened(const char *path, bool convert)
{
	pack_view *view = convert ? frozen_open(path, true, &error) : pack_view_open(path, &error);
	ck_assert_msg(view, "%s", error.message);
	return arena_own_view(&test_arena, view);
}

static const char *text_of(const pack_view *view, const pack_entry *entry)
{
	char *text = pack_read(view, entry, NULL, &error);
	arena_defer(&test_arena, free, text);
	return text ? text : error.message;
}

static void check_format_1(const pack_view *view, bool compressed)
{
	static const char *const files[][2] = { { "A", "" },
		                                { "8 BYTES!", "eight" },
		                                { "sixteen/bytes.ab", "sixteen" },
		                                { "gfx/TITLE.png", "mod" },
		                                { "/packs/T.BASE/gfx/title.png", "base" },
		                                { "/packs/feature.x/gfx/title.png", "mod" },
		                                { "\u00c9.TXT", "composed" } };
	for (size_t i = 0; i < COUNT_OF(files); i++)
		ck_assert_str_eq(text_of(view, pack_lookup(view, files[i][0])), files[i][1]);
	const pack_entry *folded = pack_lookup(view, "STRASSE/οδος.txt");
	ck_assert_pstr_eq(pack_entry_path(view, folded), "Straße/ΟΔΟΣ.txt");
	ck_assert_uint_eq(strlen(text_of(view, folded)), 140);
	ck_assert_ptr_null(pack_lookup(view, "gfx/absent.png"));
	ck_assert_pstr_eq(pack_loaded(view, 1), "t.mod");
	ck_assert_ptr_null(pack_loaded(view, 2));
	ck_assert_pstr_eq(pack_meta(view, "t.base", "version", 0), "1.2");
	ck_assert_pstr_eq(pack_meta(view, "asset.model.CAFÉ", "up", 1), "1");
	ck_assert_str_eq(text_of(view, pack_meta_file(view, "asset.model.café", "path")), "base");
	ck_assert(pack_meta_is_script(view, "t.base", "onLoad"));
	ck_assert_str_eq(text_of(view, pack_module(view, "gui", NULL)), "gui");
	ck_assert_uint_eq(pack_revision(view, "t.base"), 0x6fe37c80763bb5cbU);
	pack_status status;
	ck_assert(pack_stat(view, "run", &status, &error) && status.is_executable);
	ck_assert(status.size == 2 && status.changed_ns > 0 && status.is_compressed == compressed);
	ck_assert(pack_stat(view, "straße", &status, &error) && status.is_folder);
	ck_assert(pack_view_check(view, &error));
}

START_TEST(format_1_opens)
{
	for (int form = 0; form < 4; form++)
		check_format_1(opened(fixtures[form % 2], form / 2), form % 2);
}

static struct buffer *tour_of(const pack_view *view, const char *folder)
{
	struct tour tour = { .view = view, .folder = folder };
	sample_tour(&tour);
	ck_assert_msg(!tour.error.code, "%s", tour.error.message);
	struct buffer *answers = arena_buffer(&test_arena);
	*answers = tour.answers;
	return answers;
}

static const char *frozen_sample(struct view_sample *sample, bool compress)
{
	const struct freeze_request request = { &sample->snapshot->order,
		                                arena_path(&test_arena, sample->folder, "frozen"),
		                                compress, false };
	struct freeze_result result;
	ck_assert(freeze(sample->snapshot, &request, &result, &test_report));
	return result.path;
}

START_TEST(it_answers_as_the_live_view_on_this_machine_too)
{
	struct view_sample *sample = sample_create(&test_arena);
	pack_view *live = sample_view(sample_image(sample, &sample->table),
	                              sample_image(sample, &sample->order), &error);
	arena_own_view(&test_arena, live);
	const char *answers = tour_of(live, sample->folder)->data;
	for (int form = 0; form < 4; form++)
		ck_assert(!strcmp(
			tour_of(opened(frozen_sample(sample, form % 2), form / 2), "")->data,
			answers));
}

START_TEST(running_out_of_memory_is_an_error)
{
	unsigned long nth = 0;
	for (bool starved = true; starved;) {
		starve_at(++nth);
		pack_view *view = frozen_open(fixtures[0], true, &error);
		const bool ok = view && pack_view_check(view, &error);
		pack_view_release(view);
		starved = starve_end();
		ck_assert(ok ? !starved : error.code == PACK_ERROR_MEMORY);
	}
	ck_assert_uint_gt(nth, 5);
}

struct copy {
	const char *path;
	int fd;
	struct buffer *bytes;
};

static struct copy copy_of(const char *fixture)
{
	struct view_sample *sample = sample_create(&test_arena);
	struct copy copy = { arena_path(&test_arena, sample->folder, "copy"), -1,
		             arena_buffer(&test_arena) };
	ck_assert(read_file(AT_FDCWD, fixture, 0, 1 << 20, copy.bytes, NULL));
	sample_write(sample, "copy", copy.bytes->data, copy.bytes->length);
	copy.fd = *arena_own_fd(&test_arena, open(copy.path, O_WRONLY));
	return copy;
}

START_TEST(every_other_length_is_refused)
{
	const struct copy copy = copy_of(fixtures[0]);
	for (size_t length = copy.bytes->length + 1; length--;) {
		const size_t wrong = length == copy.bytes->length ? length + 1 : length;
		ck_assert(ftruncate(copy.fd, wrong) == 0 && !pack_view_open(copy.path, &error) &&
		          error.code == PACK_ERROR_DAMAGED);
	}
}

/* The header's CRC is right, so only the checks of its fields can refuse it. */
START_TEST(tables_of_a_few_bytes_are_refused)
{
	enum { CRC_AT = 14, TABLES_SIZE_AT = 24 };
	const struct copy copy = copy_of(fixtures[0]);
	unsigned char *bytes = (unsigned char *)copy.bytes->data,
		      *header = bytes + FROZEN_HEADER_AT;
	memset(header + TABLES_SIZE_AT, 0, FROZEN_HEADER_SIZE - TABLES_SIZE_AT);
	for (int size = 0; size < VIEW_UNIT; size++) {
		header[TABLES_SIZE_AT] = (unsigned char)size;
		const uint32_t crc = libdeflate_crc32(0, header, FROZEN_HEADER_SIZE);
		for (int i = 0; i < 4; i++)
			bytes[CRC_AT + i] = (unsigned char)(crc >> 8 * i);
		ck_assert(pwrite(copy.fd, bytes, copy.bytes->length, 0) > 0);
		ck_assert(!frozen_open(copy.path, true, &error) &&
		          error.code == PACK_ERROR_DAMAGED);
	}
}

START_TEST(plugins_follow_an_order_that_has_one_id_twice)
{
	enum { TABLES_AT = 16, PACKS_AT = 32 };
	const struct copy copy = copy_of(fixtures[0]);
	const unsigned char *header = (unsigned char *)copy.bytes->data + FROZEN_HEADER_AT;
	const off_t packs =
		(off_t)zip_u64(header + TABLES_AT) + (off_t)zip_u32(header + PACKS_AT) * VIEW_UNIT;
	ck_assert_int_eq(pwrite(copy.fd, copy.bytes->data + packs, 4, packs + 4), 4);
	const pack_view *view = opened(copy.path, false);
	ck_assert_pstr_eq(pack_loaded(view, 0), pack_loaded(view, 1));
	pack_plugins *plugins = pack_plugins_create(NULL, NULL, &error);
	for (int update = 0; update < 3; update++)
		ck_assert(pack_plugins_update_to(plugins, view, &error));
	pack_plugins_destroy(plugins);
}

struct contents {
	const pack_view *view;
	struct buffer all;
	bool failed;
};

static bool read_entry(void *context, const pack_entry *entry)
{
	struct contents *contents = context;
	size_t size;
	char *bytes = pack_read(contents->view, entry, &size, &error);
	buffer_add(&contents->all, bytes ? bytes : "", size);
	contents->failed |= !bytes;
	free(bytes);
	return true;
}

/* All the files' bytes, to be freed; NULL if damage is reported. */
static char *contents_of(const char *path, bool convert)
{
	pack_view *view = frozen_open(path, convert || !frozen_is_native(), &error);
	struct tour tour = { .view = view, .folder = "" };
	struct contents contents = { .view = view };
	if (view)
		sample_tour(&tour);
	if (!view || !pack_view_check(view, &error) ||
	    !pack_find(view, "/packs/t.*", 0, read_entry, &contents, &error) || contents.failed)
		buffer_free(&contents.all);
	buffer_free(&tour.answers);
	pack_view_release(view);
	return contents.all.data;
}

/* Each bit of the stored file, and then one in each byte of the other. Deflate has bits that mean
 * nothing, so there a flip may also be harmless. */
START_TEST(every_flipped_bit_is_reported)
{
	const bool compressed = _i / 8;
	const struct copy copy = copy_of(fixtures[compressed]);
	char *whole = contents_of(copy.path, false);
	ck_assert_ptr_nonnull(whole);
	for (size_t at = 0; at < copy.bytes->length; at++) {
		const char flipped = (char)(copy.bytes->data[at] ^ 1 << (at + _i) % 8);
		const bool written = pwrite(copy.fd, &flipped, 1, (off_t)at) == 1;
		char *contents = contents_of(copy.path, compressed);
		const bool reported = !contents && (error.code == PACK_ERROR_DAMAGED ||
		                                    error.code == PACK_ERROR_VERSION);
		if (!written || pwrite(copy.fd, copy.bytes->data + at, 1, (off_t)at) != 1 ||
		    !(reported || (compressed && contents && strcmp(contents, whole) == 0)))
			ck_abort_msg("byte %zu: %s", at, contents ? "no error" : error.message);
		free(contents);
	}
	free(whole);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, format_1_opens);
	tcase_add_test(tests, it_answers_as_the_live_view_on_this_machine_too);
	tcase_add_test(tests, running_out_of_memory_is_an_error);
	tcase_add_test(tests, every_other_length_is_refused);
	tcase_add_test(tests, tables_of_a_few_bytes_are_refused);
	tcase_add_test(tests, plugins_follow_an_order_that_has_one_id_twice);
	tcase_add_loop_test(tests, every_flipped_bit_is_reported, 0, 9);
}
