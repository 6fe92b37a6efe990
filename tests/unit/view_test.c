#include "daemon/index/catalog/scan_path.h"
#include "daemon/publish/view/build.h"
#include "libpack/view/create.h"
#include "tests/faults/starve.h"
#include "tests/unit/harness.h"
#include "tests/unit/view_sample.h"
#include "tests/unit/zip_maker.h"

#include <fcntl.h>
#include <unistd.h>

static pack_error error;

static pack_view *open_view(const struct view_sample *sample, pack_error *failure)
{
	pack_view *plain = view_create(NULL, dup(sample->table.fd), dup(sample->order.fd), failure);
	const int changes = plain && sample->changes.serial ? dup(sample->changes.fd) : -1;
	pack_view *view = plain ? view_with_changes(plain, changes, failure) : NULL;
	pack_view_release(plain);
	return view;
}

static const pack_view *view_of(const struct view_sample *sample)
{
	pack_view *view = open_view(sample, &error);
	ck_assert_ptr_nonnull(view);
	return arena_own_view(&test_arena, view);
}

START_TEST(a_new_order_keeps_the_table)
{
	struct view_sample *sample = sample_create(&test_arena);
	const struct view_image table = sample->table, order = sample->order;
	const pack_view *before = view_of(sample);
	const struct pack *first = sample->packs.at[0];
	sample->packs.at[0] = sample->packs.at[3];
	sample->packs.at[3] = first;
	sample_publish(sample, &sample->packs, 0);
	ck_assert_uint_eq(sample->table.serial, table.serial);
	ck_assert_uint_ne(sample->order.serial, order.serial);
	pack_view *after = view_create(before, -1, dup(sample->order.fd), &error);
	ck_assert_str_eq(pack_entry_id(before, pack_lookup(before, "gfx/shared.png")),
	                 "t.b.stored");
	ck_assert_str_eq(pack_entry_id(after, pack_lookup(after, "gfx/shared.png")), "t.a");
	pack_view_release(after);
}

static pack_status status_of(const pack_view *view, const char *path)
{
	pack_status status;
	ck_assert_msg(pack_stat(view, path, &status, &error), "%s", error.message);
	return status;
}

START_TEST(stat_tells_files_from_folders)
{
	static const char *const folders[] = { "",
		                               "/",
		                               "GFX",
		                               "modules/CAFÉ/",
		                               "gfx/../many/77",
		                               "/packs",
		                               "/packs/t.a",
		                               "/packs/t.b/Modules" };
	static const char *const absent[] = {
		"gf", "many/200", "Info", "..", "gfx/shared.png/x", "/packs/t.c", "/packs/t.b/many"
	};
	struct view_sample *sample = sample_create(&test_arena);
	for (int i = 0; i < 200; i++)
		sample_write(sample, arena_printf(&test_arena, "t.a.pack/many/%d/x", i), "abc", 3);
	sample_publish(sample, &sample->packs, 1);
	const pack_view *view = view_of(sample);
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		ck_assert(status_of(view, folders[i]).is_folder);
	for (size_t i = 0; i < COUNT_OF(absent); i++) {
		ck_assert(!pack_stat(view, absent[i], &(pack_status){ 0 }, &error));
		ck_assert_int_eq(error.code, PACK_ERROR_NOT_FOUND);
	}
	const pack_status file = status_of(view, "MANY/7/X");
	ck_assert(!file.is_folder && !file.is_compressed && file.size == 3);
	ck_assert_ptr_eq(file.entry, pack_lookup(view, "many/7/x"));
	ck_assert_int_eq(
		file.changed_ns,
		stamp_at(arena_path(&test_arena, sample->folder, "t.a.pack/many/7/x")).changed_ns);
	ck_assert(!status_of(view, "/packs/t.b/Info").is_compressed);
	ck_assert(status_of(view, "/packs/t.b.stored/Info").is_compressed);
}

static uint64_t revision_of(const pack_view *view, const char *path)
{
	return pack_entry_revision(view, status_of(view, path).entry);
}

START_TEST(a_revision_changes_with_its_file_alone)
{
	struct view_sample *sample = sample_create(&test_arena);
	const pack_view *before = view_of(sample);
	sample_write(sample, "t.a.pack/modules/gui.ds", "new", 3);
	sample_publish(sample, &sample->packs, 1);
	const pack_view *after = view_of(sample);
	const char *edited = "/packs/t.a/modules/gui.ds", *other = "/packs/t.a/gfx/shared.png";
	ck_assert_uint_ne(revision_of(before, edited), revision_of(after, edited));
	ck_assert_uint_eq(revision_of(before, other), revision_of(after, other));
}

static bool add_path(void *paths, const char *path, const pack_entry *before,
                     const pack_entry *after)
{
	buffer_printf(paths, "%c%s ", !before ? '+' : !after ? '-' : '*', path);
	return true;
}

static const char *differences(const pack_view *before, const pack_view *after)
{
	struct buffer *paths = arena_buffer(&test_arena);
	ck_assert(pack_view_diff(before, after, add_path, paths, &error));
	return buffer_text(paths);
}

START_TEST(a_diff_names_what_came_went_or_has_another_winner)
{
	struct view_sample *sample = sample_create(&test_arena);
	const pack_view *first = view_of(sample);
	sample_write(sample, "t.a.pack/modules/gui.ds", "hidden", 6);
	sample_write(sample, "t.a.pack/New", "", 0);
	sample_publish(sample, &sample->packs, 1);
	const pack_view *second = view_of(sample);
	ck_assert_str_eq(differences(first, first), "");
	ck_assert_str_eq(differences(first, second), "+New ");
	ck_assert_str_eq(differences(second, first), "-New ");
	sample->packs.count--;
	sample_publish(sample, &sample->packs, 1);
	ck_assert_str_eq(differences(second, view_of(sample)),
	                 "*gfx/Shared.png *modules/Café/__init__.de *modules/gui.ds ");
}

START_TEST(the_library_has_the_version_of_its_header)
{
	ck_assert_str_eq(pack_version(), PACK_VERSION);
}

START_TEST(only_new_records_are_read_until_the_epoch_moves)
{
	struct view_sample *sample = sample_create(&test_arena);
	sample_write(sample, "t.a.pack/unnoticed", "", 0);
	sample_write(sample, "a.pack/new", "", 0);
	ck_assert(scan_pack(arena_path(&test_arena, sample->folder, "a.pack"), NULL, &sample->packs,
	                    &test_report));
	sample_publish(sample, &sample->packs, 0);
	const pack_view *view = view_of(sample);
	ck_assert_str_eq(pack_entry_id(view, pack_lookup(view, "new")), "a");
	ck_assert_str_eq(pack_entry_id(view, pack_lookup(view, "/packs/t.a/Info")), "t.a");
	ck_assert_ptr_null(pack_lookup(view, "unnoticed"));
	sample_publish(sample, &sample->packs, 1);
	ck_assert_ptr_nonnull(pack_lookup(view_of(sample), "unnoticed"));
}

START_TEST(a_pack_that_is_gone_fails_alone)
{
	struct view_sample *sample = sample_create(&test_arena);
	ck_assert(remove_tree(AT_FDCWD, arena_path(&test_arena, sample->folder, "t.b.pack")));
	sample_publish(sample, &sample->packs, 1);
	const pack_view *view = view_of(sample);
	ck_assert(!pack_view_check(view, &error));
	ck_assert_ptr_null(
		pack_read(view, pack_lookup(view, "/packs/t.b.stored/Info"), NULL, &error));
	ck_assert_int_eq(error.code, PACK_ERROR_STALE);
	char *info = pack_read(view, pack_lookup(view, "/packs/t.a/Info"), NULL, &error);
	ck_assert_ptr_nonnull(info);
	pack_free(info);
}

START_TEST(a_zip_scanned_under_another_name_lists_the_same_way)
{
	struct view_sample *sample = sample_create(&test_arena);
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "t.c.pack/own", "1", 1, ZIP_STORED);
	zip_maker_add(&maker, "t.c.pack/sub.pack/nested", "2", 1, ZIP_STORED);
	struct buffer zip = zip_maker_finish(&maker, "");
	sample_write(sample, "download", zip.data, zip.length);
	buffer_free(&zip);
	pack_array packs = { 0 };
	ck_assert(scan_pack(arena_path(&test_arena, sample->folder, "download"), "t.c.pack", &packs,
	                    &test_report));
	ck_assert_uint_eq(packs.count, 2);
	for (size_t i = 0; i < packs.count; i++) {
		struct listing listing;
		ck_assert(listing_open(packs.at[i], &listing, &test_report));
		ck_assert_uint_eq(listing.files.count, 1);
		ck_assert_str_eq(listing.files.at->path, i ? "nested" : "own");
	}
}

START_TEST(foreign_images_are_refused)
{
	struct view_sample *sample = sample_create(&test_arena);
	struct buffer *table = sample_image(sample, &sample->table);
	struct buffer *order = sample_image(sample, &sample->order);
	const int unsealed = dup(image_create(&test_arena, "unsealed")->fd);
	ck_assert(image_write(unsealed, table->data, table->length, 0));
	ck_assert_ptr_null(view_create(NULL, unsealed, dup(sample->order.fd), &error));
	ck_assert_ptr_null(sample_view(order, table, &error));
	sample_publish(sample, &sample->packs, 1);
	ck_assert_ptr_null(sample_view(sample_image(sample, &sample->table), order, &error));
	for (struct buffer cut = *table; cut.length--;)
		ck_assert_ptr_null(sample_view(&cut, order, &error));
	ck_assert_int_eq(error.code, PACK_ERROR_DAMAGED);
	((struct view_header *)(void *)table->data)->version++;
	ck_assert_ptr_null(sample_view(table, order, &error));
	ck_assert_int_eq(error.code, PACK_ERROR_VERSION);
}

START_TEST(a_lookup_allocates_nothing)
{
	const pack_view *view = view_of(sample_create(&test_arena));
	starve_at(1);
	const bool found = pack_lookup(view, "GFX/SHARED.PNG") &&
	                   pack_lookup(view, "/packs/Feature.X/modules/../Info") &&
	                   pack_module(view, "gui", NULL) &&
	                   pack_meta_file(view, "asset.model.m", "path");
	ck_assert(!starve_end() && found);
}

START_TEST(running_out_of_memory_is_an_error_or_harmless)
{
	struct view_sample *sample = sample_create(&test_arena);
	if (_i)
		sample_amend(sample);
	struct tour whole = { .view = view_of(sample), .folder = sample->folder };
	sample_tour(&whole);
	ck_assert_int_eq(whole.error.code, PACK_OK);
	unsigned long nth = 0;
	for (bool starved = true; starved;) {
		struct tour tour = { .folder = sample->folder };
		ck_assert(buffer_reserve(&tour.answers, whole.answers.length * 2));
		starve_at(++nth);
		pack_view *view = open_view(sample, &tour.error);
		tour.view = view;
		if (view)
			sample_tour(&tour);
		pack_view_release(view);
		starved = starve_end();
		if (tour.error.code)
			ck_assert_int_eq(tour.error.code, PACK_ERROR_MEMORY);
		else
			ck_assert(strcmp(tour.answers.data, whole.answers.data) == 0);
		buffer_free(&tour.answers);
	}
	ck_assert_uint_gt(nth, 50);
	buffer_free(&whole.answers);
}

static void publish(void *context)
{
	struct view_sample *sample = context;
	if (!view_publish(sample->publisher, sample->snapshot, &sample->table, &sample->order, NULL,
	                  &sample->report))
		out_of_memory();
}

START_TEST(a_build_that_runs_out_of_memory_publishes_nothing_wrong)
{
	struct view_sample *sample = sample_create(&test_arena);
	struct tour whole = { .view = view_of(sample), .folder = sample->folder };
	sample_tour(&whole);
	unsigned long nth = 0;
	for (bool starved = true; starved;) {
		struct arena arena = { 0 };
		struct view_sample again = *sample;
		again.report.arena = &arena;
		again.publisher = view_publisher_create();
		starve_at(++nth);
		const bool published = attempt(publish, &again);
		starved = starve_end();
		ck_assert(published || (starved && attempt(publish, &again)));
		struct tour tour = { .view = view_of(&again), .folder = sample->folder };
		sample_tour(&tour);
		ck_assert(strcmp(tour.answers.data, whole.answers.data) == 0);
		buffer_free(&tour.answers);
		view_publisher_free(again.publisher);
		arena_free(&arena);
	}
	ck_assert_uint_gt(nth, 20);
	buffer_free(&whole.answers);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_new_order_keeps_the_table);
	tcase_add_test(tests, stat_tells_files_from_folders);
	tcase_add_test(tests, a_revision_changes_with_its_file_alone);
	tcase_add_test(tests, a_diff_names_what_came_went_or_has_another_winner);
	tcase_add_test(tests, the_library_has_the_version_of_its_header);
	tcase_add_test(tests, only_new_records_are_read_until_the_epoch_moves);
	tcase_add_test(tests, a_pack_that_is_gone_fails_alone);
	tcase_add_test(tests, a_zip_scanned_under_another_name_lists_the_same_way);
	tcase_add_test(tests, foreign_images_are_refused);
	tcase_add_test(tests, a_lookup_allocates_nothing);
	tcase_add_loop_test(tests, running_out_of_memory_is_an_error_or_harmless, 0, 2);
	tcase_add_test(tests, a_build_that_runs_out_of_memory_publishes_nothing_wrong);
}
