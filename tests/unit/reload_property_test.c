/* Random edits on disk and changes of the order, followed by a real indexer. Each view has to
 * answer as one made from nothing, and each diff has to match the bytes that were read. */
#include "daemon/engine/events.h"
#include "daemon/index/catalog/indexer.h"
#include "daemon/publish/view/publisher.h"
#include "daemon/support/durable.h"
#include "libpack/os/watch.h"
#include "libpack/view/create.h"
#include "tests/unit/harness.h"
#include "tests/unit/view_sample.h"
#include "tests/unit/zip_maker.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FOLDER_PACKS = 3, PACKS = 5, SEEDS = 6, VIEWS_KEPT = 4 };

/* Some are the same key on disk twice, and "d" is a file as well as a folder. */
static const char *const paths[] = { "a.png",
	                             "A.PNG",
	                             "d",
	                             "gfx/a.png",
	                             "GFX/a.png",
	                             "gfx\\a.png",
	                             "gfx/long-name.png",
	                             "gfx/deep/b",
	                             "gfx/deep/Café",
	                             "d/long-name.png",
	                             "d/deep/b",
	                             "d/deep/caf\xe9",
	                             "GFX/deep/b",
	                             "modules/m.ds",
	                             "only/one.file" };
static const char *const folders[] = { "gfx", "GFX", "d", "gfx/deep", "d/deep", "only" };
static const char *const zip_paths[] = { "a.png", "gfx/long-name.png", "gfx/deep/b", "zip/own" };

static const char *top;
static struct workspace workspace;
static struct indexer *indexer;
static struct view_publisher *publisher;
static const struct snapshot *snapshot;
static struct view_image table, order, changes;
static pack_view *view;
static pack_error error;
static uint64_t random_state;
static size_t writes, zip_sizes[PACKS][COUNT_OF(zip_paths)];
static unsigned loaded[PACKS], loaded_count;

static unsigned below(size_t limit)
{
	random_state = hash_mix(random_state, 0x9e3779b97f4a7c15U);
	return (unsigned)((random_state >> 24) % limit);
}

#define ANY(array) (array)[below(COUNT_OF(array))]

/* ---- The disk ---- */

static char *in_pack(unsigned pack, const char *path)
{
	return arena_printf(&test_arena, "%s/packs/t.p%u.pack%s%s", top, pack, *path ? "/" : "",
	                    path);
}

static char *with_folders(char *path)
{
	char *slash = strrchr(path, '/');
	*slash = '\0';
	make_folders(path, 0700);
	*slash = '/';
	return path;
}

/* No two writes have one size, so nothing depends on the file clock. A folder may be in the way. */
static void write_text(char *path, const char *text)
{
	const int fd = open(with_folders(path), O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (fd >= 0)
		ck_assert(dprintf(fd, "%s%*s", text, (int)++writes, "\n") > 0 && close(fd) == 0);
}

static void write_zip(unsigned pack)
{
	struct zip_maker maker = { 0 };
	for (size_t i = 0; i < COUNT_OF(zip_paths); i++) {
		const size_t size = zip_sizes[pack][i];
		if (size)
			zip_maker_add(&maker, zip_paths[i],
			              arena_printf(&test_arena, "%*s", (int)size, ""), size,
			              ZIP_STORED);
	}
	zip_maker_add(&maker, "Info", "", 0, ZIP_STORED);
	struct buffer zip = zip_maker_finish(&maker, "");
	ck_assert_int_eq(replace_file(arena_path(&test_arena, top, "packs"),
	                              strrchr(in_pack(pack, ""), '/') + 1, zip.data, zip.length,
	                              false, NULL),
	                 REPLACE_DONE);
	buffer_free(&zip);
}

static void edit_disk(bool with_links)
{
	const unsigned pack = below(FOLDER_PACKS), zip = FOLDER_PACKS + below(PACKS - FOLDER_PACKS);
	char *path = in_pack(pack, ANY(paths)), *other = in_pack(below(FOLDER_PACKS), ANY(paths));
	char *folder = in_pack(pack, ANY(folders)), *temporary = in_pack(pack, "save.tmp");
	switch (below(14)) {
	case 0:
	case 1:
		write_text(temporary, "");
		if (rename(temporary, with_folders(path)) != 0)
			unlink(temporary);
		break;
	case 2:
	case 3:
		unlink(path);
		break;
	case 4:
		if (rename(path, other) == 0)
			write_text(other, "");
		break;
	case 5:
		if (access(arena_path(&test_arena, folder, "."), F_OK) == 0)
			rename(folder, in_pack(below(FOLDER_PACKS), ANY(folders)));
		break;
	case 6:
		remove_tree(AT_FDCWD, folder);
		break;
	case 7:
		zip_sizes[zip][below(COUNT_OF(zip_paths))] = below(4) ? ++writes : 0;
		write_zip(zip);
		break;
	case 8:
		write_text(in_pack(pack, "Info"),
		           below(2) ? "alias: x\n" : "importPath <modules>\n");
		break;
	case 9:
		if (with_links && link(path, in_pack(pack, "linked")) != 0)
			unlink(in_pack(pack, "linked"));
		break;
	default:
		write_text(path, "");
	}
}

/* ---- packd and a client ---- */

static void shuffle_order(void)
{
	const unsigned a = below(PACKS), b = below(PACKS), moved = loaded[a];
	loaded[a] = loaded[b];
	loaded[b] = moved;
	loaded_count = below(2) ? loaded_count : PACKS - below(3);
}

static void take_snapshot(bool has_new_order)
{
	struct indexer_status status;
	indexer_expect_changes(indexer);
	const struct catalog *catalog = indexer_update(indexer, false, &test_arena, &status);
	struct state state = { 0 };
	for (unsigned i = 0; i < loaded_count; i++)
		LIST_ADD(&test_arena, &state.members,
		         (struct member){
				 .id = name_of(&test_arena,
		                               arena_printf(&test_arena, "t.p%u", loaded[i])),
				 .version = "",
				 .source = in_pack(loaded[i], "") });
	const bool is_only_edited = !has_new_order && snapshot->catalog->serial == catalog->serial;
	snapshot = arena_own_snapshot(&test_arena,
	                              is_only_edited ? snapshot_with_edits(snapshot, catalog)
	                                             : snapshot_create(catalog, &state, &state));
}

static pack_view *owned(pack_view *made)
{
	ck_assert_msg(made, "%s", error.message);
	return arena_own_view(&test_arena, made);
}

static void take_view(bool takes_changes)
{
	const uint64_t old_table = view ? table.serial : 0, old_order = view ? order.serial : 0;
	changes = (struct view_image){ -1, 0 };
	ck_assert(view_publish(publisher, snapshot, &table, &order, takes_changes ? &changes : NULL,
	                       &test_report));
	if (order.serial != old_order)
		view = owned(view_create(view, table.serial == old_table ? -1 : dup(table.fd),
		                         dup(order.fd), &error));
	view = owned(view_with_changes(view, changes.serial ? dup(changes.fd) : -1, &error));
}

static pack_view *view_from_nothing(void)
{
	struct view_publisher *other = view_publisher_create();
	struct view_image own_table, own_order;
	ck_assert(view_publish(other, snapshot, &own_table, &own_order, NULL, &test_report));
	pack_view *made = view_create(NULL, dup(own_table.fd), dup(own_order.fd), &error);
	view_publisher_free(other);
	return owned(made);
}

static void clean_up(void *unused)
{
	(void)unused;
	view_publisher_free(publisher);
	indexer_free(indexer);
	workspace_free(&workspace);
}

static void start_without_view(unsigned seed)
{
	random_state = seed;
	view = NULL;
	top = test_folder();
	for (loaded_count = 0; loaded_count < PACKS; loaded_count++) {
		loaded[loaded_count] = loaded_count;
		if (loaded_count < FOLDER_PACKS)
			write_text(in_pack(loaded_count, "gfx/long-name.png"), "");
		else
			write_zip(loaded_count);
	}
	const char *roots[] = { arena_path(&test_arena, top, "packs"), NULL };
	const pack_options options = { .roots = roots,
		                       .home = arena_path(&test_arena, top, "home"),
		                       .profile = "" };
	ck_assert(workspace_find(&workspace, &options, NULL));
	publisher = view_publisher_create();
	arena_defer(&test_arena, clean_up, NULL);
	ck_assert(indexer_open(&indexer, &workspace, false, &test_report));
	indexer_set_first_sink(indexer, view_publisher_start_draft(publisher));
	take_snapshot(true);
}

static void start(unsigned seed)
{
	start_without_view(seed);
	take_view(true);
}

/* ---- What a view says ---- */

struct answers {
	const pack_view *view;
	struct buffer *text;
};

static bool add_entry(void *context, const pack_entry *entry)
{
	const struct answers *answers = context;
	if (entry)
		buffer_printf(answers->text, "%s %s %llx", pack_entry_id(answers->view, entry),
		              pack_entry_path(answers->view, entry),
		              (unsigned long long)pack_entry_revision(answers->view, entry));
	buffer_add_text(answers->text, "\n");
	return true;
}

static bool add_named(void *context, const char *name, const pack_entry *entry)
{
	buffer_printf(((struct answers *)context)->text, "%s: ", name);
	return add_entry(context, entry);
}

static bool add_override(void *context, const char *name, const char *const *ids, size_t count)
{
	while (count)
		add_named(context, ids[--count], NULL);
	return add_named(context, name, NULL);
}

static void ask_about(struct answers *answers, const char *path)
{
	const pack_view *asked = answers->view;
	pack_status status;
	add_named(answers, path, pack_lookup(asked, path));
	add_named(answers, pack_stat(asked, path, &status, NULL) && status.is_folder ? "/" : "-",
	          NULL);
	ck_assert(pack_find(asked, path, PACK_LITERAL, add_entry, answers, NULL));
	add_named(answers, pack_list(asked, path, add_named, answers, NULL) ? "+" : "-", NULL);
}

static const char *answers_of(const pack_view *asked)
{
	struct answers answers = { asked, arena_buffer(&test_arena) };
	for (int pack = -1; pack < PACKS; pack++) {
		const char *id = arena_printf(&test_arena, "t.p%d", pack);
		const char *start = pack < 0 ? "" : arena_path(&test_arena, "/packs", id);
		buffer_printf(answers.text, "%llx\n", (unsigned long long)pack_revision(asked, id));
		ask_about(&answers, start);
		for (size_t i = 0; i < COUNT_OF(paths); i++)
			ask_about(&answers, arena_path(&test_arena, start, paths[i]));
		for (size_t i = 0; i < COUNT_OF(folders); i++)
			ask_about(&answers, arena_path(&test_arena, start, folders[i]));
	}
	add_named(&answers, "x", pack_lookup(asked, "/packs/x/Info"));
	ck_assert(pack_find(asked, "*", 0, add_entry, &answers, NULL) &&
	          pack_find(asked, "gfx/**", PACK_WINNERS, add_entry, &answers, NULL) &&
	          pack_overrides(asked, add_override, &answers, NULL) &&
	          pack_modules(asked, NULL, add_named, &answers, NULL));
	return buffer_text(answers.text);
}

/* A view, with what it gave when its files were still there. */
struct seen {
	const pack_view *view;
	text_list keys, contents;
	struct map by_key;
};

static bool read_winner(void *context, const pack_entry *entry)
{
	struct seen *seen = context;
	char *bytes = pack_read(seen->view, entry, NULL, &error);
	ck_assert_msg(bytes, "%s", error.message);
	const char *key = name_of(&test_arena, pack_entry_path(seen->view, entry)).key;
	*map_at(&test_arena, &seen->by_key, key) = (uint32_t)seen->keys.count;
	LIST_ADD(&test_arena, &seen->keys, key);
	LIST_ADD(&test_arena, &seen->contents, arena_text(&test_arena, bytes));
	pack_free(bytes);
	return true;
}

static struct seen read_view(const pack_view *read)
{
	struct seen seen = { .view = read };
	ck_assert(pack_find(read, "*", PACK_WINNERS, read_winner, &seen, NULL));
	return seen;
}

static const char *bytes_at(const struct seen *seen, const char *key)
{
	const uint32_t index = map_find(&seen->by_key, key);
	return index == MAP_NONE ? NULL : seen->contents.at[index];
}

struct named {
	const pack_view *before, *after;
	struct map keys;
};

static bool add_change(void *context, const char *path, const pack_entry *before,
                       const pack_entry *after)
{
	struct named *named = context;
	ck_assert(before == pack_lookup(named->before, path) &&
	          after == pack_lookup(named->after, path));
	ck_assert(map_add(&test_arena, &named->keys, name_of(&test_arena, path).key));
	return true;
}

/* A link changes its file's ctime, which cannot be told from a write. */
static void check_diff(const struct seen *before, const struct seen *after, bool with_links)
{
	struct named named = { before->view, after->view, { 0 } };
	struct map changed = { 0 };
	ck_assert(pack_view_diff(before->view, after->view, add_change, &named, &error));
	for (size_t i = 0; i < before->keys.count + after->keys.count; i++) {
		const char *key = i < before->keys.count ? before->keys.at[i]
		                                         : after->keys.at[i - before->keys.count];
		const pack_entry *old = pack_lookup(before->view, key),
				 *new = pack_lookup(after->view, key);
		const bool new_bytes = !same_text(bytes_at(before, key), bytes_at(after, key));
		const bool new_winner = !same_text(pack_entry_id(before->view, old),
		                                   pack_entry_id(after->view, new));
		const bool new_revision = pack_entry_revision(before->view, old) !=
		                          pack_entry_revision(after->view, new);
		ck_assert_msg(new_bytes ? new_revision : !new_revision || new_winner || with_links,
		              "the revision of %s", key);
		if (new_revision || new_winner)
			map_add(&test_arena, &changed, key);
		ck_assert_msg(map_has(&named.keys, key) == map_has(&changed, key), "the diff of %s",
		              key);
	}
	ck_assert_uint_eq(named.keys.count, changed.count);
}

static void check_events(const struct snapshot *old, const pack_view *old_view)
{
	const event_list events = events_between(&test_arena, old, snapshot);
	for (size_t i = 0; pack_loaded(view, i); i++) {
		const char *id = pack_loaded(view, i);
		size_t told = 0;
		LIST_EACH (event, &events)
			told += strcmp(event->name->key, id) == 0 &&
			        strcmp(event->kind, "changed") == 0;
		const uint64_t revision = pack_revision(old_view, id);
		ck_assert(told == 1 ||
		          (!told && (!revision || revision == pack_revision(view, id))));
	}
}

/* ---- The tests ---- */

START_TEST(views_and_diffs_follow_any_edits)
{
	const bool with_links = _i % 3 == 2;
	const int steps = os_watch_is_exact() ? 120 : 15;
	start((unsigned)_i + 1);
	struct seen kept[VIEWS_KEPT];
	for (size_t i = 0; i < VIEWS_KEPT; i++)
		kept[i] = read_view(view);
	int with_changes = 0;
	for (int step = 0; step < steps; step++) {
		const struct snapshot *old = snapshot;
		const pack_view *old_view = view;
		const bool has_new_order = !below(6);
		if (has_new_order)
			shuffle_order();
		for (unsigned left = below(2) ? 1 : below(8); left; left--)
			edit_disk(with_links);
		take_snapshot(has_new_order);
		take_view(below(15));
		with_changes += changes.serial != 0;
		const pack_view *whole = view_from_nothing();
		ck_assert_msg(strcmp(answers_of(view), answers_of(whole)) == 0, "step %d", step);
		check_events(old, old_view);
		const struct seen now = read_view(view), anew = read_view(whole);
		for (size_t i = 0; i < VIEWS_KEPT; i++) {
			check_diff(&kept[i], &now, with_links);
			check_diff(&anew, &kept[i], with_links);
		}
		kept[0] = kept[1 + below(VIEWS_KEPT - 1)] = now;
	}
	ck_assert_int_gt(with_changes, steps / 2);
}

static size_t count_changes(const pack_view *before)
{
	struct named named = { before, view, { 0 } };
	ck_assert(pack_view_diff(before, view, add_change, &named, &error));
	return named.keys.count;
}

START_TEST(a_saved_file_keeps_the_catalog_the_table_and_the_order)
{
	start(0);
	const struct snapshot *old = snapshot;
	const pack_view *before = view;
	const uint64_t order_serial = order.serial;
	write_text(in_pack(2, "gfx/long-name.png"), "");
	write_text(in_pack(2, "new/folder/added"), "");
	ck_assert(remove_tree(AT_FDCWD, in_pack(0, "gfx")));
	take_snapshot(false);
	take_view(true);
	ck_assert_uint_eq(count_changes(before), 2);
	ck_assert_uint_ne(changes.serial, 0);
	if (os_watch_is_exact())
		ck_assert(snapshot->serial == old->serial && order.serial == order_serial);
}

START_TEST(the_first_view_reads_no_zip_again_unless_it_has_changed)
{
	const bool is_noticed = _i;
	zip_sizes[4][3] = 1;
	start_without_view(0);
	zip_sizes[4][3] = 2;
	write_zip(4);
	if (is_noticed)
		take_snapshot(false);
	take_view(true);
	ck_assert_uint_eq(pack_entry_size(view, pack_lookup(view, "zip/own")), is_noticed ? 2 : 1);
}

START_TEST(edits_that_the_log_has_dropped_are_not_lost)
{
	start(0);
	const struct snapshot *old = snapshot;
	const pack_view *before = view;
	write_text(in_pack(0, "early"), "");
	char *files[] = { in_pack(1, "one"), in_pack(1, "two") };
	write_text(files[0], "");
	write_text(files[1], "");
	for (int i = 0; i < 20000; i++) {
		ck_assert(utimensat(AT_FDCWD, files[i % 2], NULL, 0) == 0);
		if (i % 4000 == 0)
			take_snapshot(false);
	}
	take_snapshot(false);
	take_view(true);
	ck_assert_uint_eq(count_changes(before), 3);
	check_events(old, before);
}

START_TEST(changes_that_have_cost_enough_become_a_new_table)
{
	start(0);
	const uint64_t first = table.serial;
	write_text(in_pack(0, "Info"), arena_printf(&test_arena, "notes: %0*d", 900000, 0));
	int views = 0;
	for (; table.serial == first && views < 100; views++) {
		const pack_view *before = view;
		write_text(in_pack(0, "saved"), "");
		take_snapshot(false);
		take_view(true);
		ck_assert_uint_eq(count_changes(before), 1);
	}
	ck_assert(views > 5 && views < 100 && !changes.serial);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, views_and_diffs_follow_any_edits, 0, SEEDS);
	tcase_add_test(tests, a_saved_file_keeps_the_catalog_the_table_and_the_order);
	tcase_add_loop_test(tests, the_first_view_reads_no_zip_again_unless_it_has_changed, 0, 2);
	tcase_add_test(tests, edits_that_the_log_has_dropped_are_not_lost);
	tcase_add_test(tests, changes_that_have_cost_enough_become_a_new_table);
}
