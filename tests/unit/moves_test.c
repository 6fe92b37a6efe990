#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "libpack/os/thread.h"
#include "tests/unit/harness.h"

#include <fcntl.h>
#include <stdlib.h>

static void remove_folder(void *path)
{
	remove_tree(AT_FDCWD, path);
}

/* A rollback that has failed leaves its journal for the next start. */
START_TEST(a_journal_that_is_left_outlasts_the_next_commit_of_its_thread)
{
	const char *temporary = getenv("TMPDIR");
	char *top = arena_path(&test_arena, temporary ? temporary : "/tmp", "moves-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(top));
	arena_defer(&test_arena, remove_folder, top);
	const char *left =
		arena_printf(&test_arena, "%s/moves-%llu", top, (unsigned long long)os_thread_id());
	ck_assert_int_ge(*arena_own_fd(&test_arena, creat(left, 0600)), 0);

	struct moves moves = moves_start(&test_report, NULL);
	moves_folder(&moves, arena_path(&test_arena, top, "a"));
	moves_folder(&moves, arena_path(&test_arena, top, "b"));
	ck_assert(moves_commit(&moves, top));
	ck_assert(path_exists(left));
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_journal_that_is_left_outlasts_the_next_commit_of_its_thread);
}
