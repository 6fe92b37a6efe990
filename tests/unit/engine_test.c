/* The engine on real folders, with no socket and no thread: the test runs its tasks itself. */
#include "daemon/engine/engine.h"
#include "tests/unit/harness.h"
#include "tests/unit/zip_maker.h"

#include <fcntl.h>
#include <stdio.h>

static const char *top;
static struct workspace workspace;
static struct engine engine;

static const char *in_root(const char *name)
{
	return arena_printf(&test_arena, "%s/packs/%s", top, name);
}

static void write_file(const char *folder, const char *name, const void *bytes, size_t size)
{
	ck_assert(make_folders(folder, 0700));
	ck_assert_int_eq(replace_file(folder, name, bytes, size, false, NULL), REPLACE_DONE);
}

static void write_pack(const char *name, const char *info)
{
	write_file(in_root(name), "Info", info, strlen(info));
}

/* Runs the tasks that are due, but leaves an inflating one unfinished, in *held_back. */
static void run_tasks(struct task **held_back)
{
	for (struct task *task; (task = engine_next_task(&engine, false));) {
		if (held_back && task->kind == TASK_INFLATE) {
			*held_back = task;
			continue;
		}
		task_run(task);
		task_finish(task);
	}
}

static void refresh(void)
{
	const uint64_t ticket = engine_refresh(&engine);
	run_tasks(NULL);
	ck_assert_int_eq(engine_freshness(&engine, ticket, FRESH_CATALOG), REFRESH_READY);
}

static void open_engine(void)
{
	pack_error error;
	ck_assert_msg(engine_open(&engine, &workspace, false, &error), "%s", error.message);
	refresh();
}

static void clean_up(void *unused)
{
	(void)unused;
	engine_close(&engine);
	workspace_free(&workspace);
}

static void start(void)
{
	top = test_folder();
	write_pack("t.base.pack", "");
	write_pack("t.mod.pack", "requires <t.base>");
	write_pack("t.other.pack", "");
	const char *roots[] = { in_root(""), NULL };
	const pack_options options = { .roots = roots,
		                       .home = arena_path(&test_arena, top, "home"),
		                       .profile = "" };
	ck_assert(workspace_find(&workspace, &options, NULL));
	ck_assert(make_folders(workspace.state_folder, 0700));
	arena_defer(&test_arena, clean_up, NULL);
	open_engine();
}

/* A missing pack has a '?' after it. */
static const char *order(void)
{
	text_list ids = { 0 };
	LIST_EACH (member, &engine.snapshot->order.members)
		LIST_ADD(&test_arena, &ids,
		         arena_printf(&test_arena, "%s%s", member->id.text,
		                      member->pack ? "" : "?"));
	return texts_join(&test_arena, &ids, " ", SIZE_MAX);
}

static struct change *begin(const char *command)
{
	struct change *change = NEW(&test_arena, struct change);
	ck_assert(engine_can_change(&engine));
	engine_begin_change(&engine, change, &test_report);
	change->command = command;
	return change;
}

static bool end(struct change *change, bool ok)
{
	engine_end_change(&engine, change);
	run_tasks(NULL);
	return ok;
}

static bool load(const char *spec)
{
	struct change *change = begin("load");
	return end(change, change_load(change, &(struct load_request){ .specs = { &spec, 1, 1 } }));
}

static bool unload(const char *id)
{
	struct change *change = begin("unload");
	return end(change, change_unload(change, &(struct unload_request){ .ids = { &id, 1, 1 } }));
}

static bool undo(void)
{
	struct change *change = begin("undo");
	return end(change, change_undo(change, 1));
}

START_TEST(loads_unloads_and_undoes_also_after_a_restart)
{
	start();
	ck_assert(load("t.mod") && load("t.other"));
	ck_assert_str_eq(order(), "t.base t.mod t.other");
	ck_assert(!unload("t.base"));
	ck_assert_int_eq(test_report.code, PACK_ERROR_REFUSED);
	ck_assert(unload("t.mod"));
	ck_assert_str_eq(order(), "t.other");
	engine_close(&engine);
	open_engine();
	ck_assert_str_eq(order(), "t.other");
	ck_assert(undo());
	ck_assert_str_eq(order(), "t.base t.mod t.other");
	ck_assert(undo() && undo() && !undo());
	ck_assert_str_eq(order(), "");
}

START_TEST(a_scan_during_a_change_loses_neither)
{
	start();
	const char *spec = "t.mod";
	struct change *change = begin("load");
	ck_assert(change_load(change, &(struct load_request){ .specs = { &spec, 1, 1 } }));
	ck_assert(remove_tree(AT_FDCWD, in_root("t.base.pack")));
	refresh();
	ck_assert_str_eq(order(), "");
	ck_assert(!engine_can_change(&engine));
	engine_end_change(&engine, change);
	ck_assert_str_eq(order(), "t.base? t.mod");
}

START_TEST(a_ticket_is_not_served_by_a_scan_that_began_before_it)
{
	start();
	write_pack("t.first.pack", "");
	const uint64_t first = engine_refresh(&engine);
	struct task *scan = engine_next_task(&engine, false);
	task_run(scan);
	write_pack("t.second.pack", "");
	const uint64_t second = engine_refresh(&engine);
	task_finish(scan);
	ck_assert_int_eq(engine_freshness(&engine, first, FRESH_CATALOG), REFRESH_READY);
	ck_assert_int_eq(engine_freshness(&engine, second, FRESH_ORDER), REFRESH_PENDING);
	run_tasks(NULL);
	ck_assert_int_eq(engine_freshness(&engine, second, FRESH_CATALOG), REFRESH_READY);
	ck_assert(load("t.second"));
}

START_TEST(holds_end_with_their_holder)
{
	start();
	struct holder holder = { .number = 1 };
	hold_list holds = { &(struct hold){ .want.spec = "t.mod" }, 1, 1 };
	engine_add_holder(&engine, &holder);
	struct change *change = begin("hold");
	const struct holdings holdings =
		holdings_with(&test_arena, change->before, &holder, &holds, false);
	ck_assert(end(change, change_holds(change, &holdings)));
	ck_assert(load("t.other"));
	ck_assert_str_eq(order(), "t.base t.mod t.other");
	engine_remove_holder(&engine, &holder);
	ck_assert(!engine_can_change(&engine));
	refresh();
	ck_assert_str_eq(order(), "t.other");
}

/* A ZIP whose nested ZIP, with the id t.inner, is too large to inflate in a scan. */
static void write_slow_archive(const char *name)
{
	enum { SIZE = 5 << 20 };
	struct zip_maker maker = { 0 };
	zip_maker_add(&maker, "Info", "ID: t.inner", strlen("ID: t.inner"), ZIP_STORED);
	zip_maker_add(&maker, "data", NEW_ARRAY(&test_arena, char, SIZE), SIZE, ZIP_STORED);
	struct buffer inner = zip_maker_finish(&maker, "");
	zip_maker_add(&maker, "inner.pack", inner.data, inner.length, ZIP_DEFLATED);
	zip_maker_add(&maker, "Info", "", 0, ZIP_STORED);
	struct buffer outer = zip_maker_finish(&maker, "");
	write_file(in_root(""), name, outer.data, outer.length);
	buffer_free(&inner);
	buffer_free(&outer);
}

static void expect(uint64_t ticket, enum refresh_outcome for_order,
                   enum refresh_outcome for_catalog)
{
	ck_assert_int_eq(engine_freshness(&engine, ticket, FRESH_ORDER), for_order);
	ck_assert_int_eq(engine_freshness(&engine, ticket, FRESH_CATALOG), for_catalog);
}

static void release(struct task *inflating)
{
	ck_assert_ptr_nonnull(inflating);
	task_run(inflating);
	task_finish(inflating);
	run_tasks(NULL);
}

START_TEST(the_order_is_known_while_an_archive_is_inflated)
{
	struct task *inflating = NULL;
	start();
	ck_assert(load("t.mod"));
	write_slow_archive("t.big.pack");
	const uint64_t first = engine_refresh(&engine);
	run_tasks(&inflating);
	expect(first, REFRESH_READY, REFRESH_PENDING);
	write_pack("t.late.pack", "");
	const uint64_t second = engine_refresh(&engine);
	run_tasks(&inflating);
	expect(second, REFRESH_READY, REFRESH_PENDING);
	ck_assert_uint_eq(engine.snapshot->catalog->packs.count, 4);
	release(inflating);
	expect(second, REFRESH_READY, REFRESH_READY);
	ck_assert(load("t.inner"));
}

START_TEST(the_order_waits_for_an_archive_that_may_have_a_loaded_pack)
{
	static const char *const names[] = { "t.big.pack", "t.renamed.pack" };
	struct task *inflating = NULL;
	start();
	write_slow_archive(names[0]);
	refresh();
	ck_assert(load("t.inner"));
	ck_assert_int_eq(remove(in_root(names[0])), 0);
	write_slow_archive(names[_i]);
	const uint64_t ticket = engine_refresh(&engine);
	run_tasks(&inflating);
	expect(ticket, REFRESH_PENDING, REFRESH_PENDING);
	ck_assert_str_eq(order(), "t.inner");
	release(inflating);
	expect(ticket, REFRESH_READY, REFRESH_READY);
	ck_assert_str_eq(order(), "t.inner");
}

START_TEST(an_archive_that_goes_while_it_is_inflated_stays_gone)
{
	struct task *inflating = NULL;
	start();
	write_slow_archive("t.big.pack");
	engine_refresh(&engine);
	run_tasks(&inflating);
	task_run(inflating);
	ck_assert_int_eq(remove(in_root("t.big.pack")), 0);
	refresh();
	task_finish(inflating);
	refresh();
	ck_assert_uint_eq(engine.snapshot->catalog->packs.count, 3);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, loads_unloads_and_undoes_also_after_a_restart);
	tcase_add_test(tests, a_scan_during_a_change_loses_neither);
	tcase_add_test(tests, a_ticket_is_not_served_by_a_scan_that_began_before_it);
	tcase_add_test(tests, holds_end_with_their_holder);
	tcase_add_test(tests, the_order_is_known_while_an_archive_is_inflated);
	tcase_add_loop_test(tests, the_order_waits_for_an_archive_that_may_have_a_loaded_pack, 0,
	                    2);
	tcase_add_test(tests, an_archive_that_goes_while_it_is_inflated_stays_gone);
}
