#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "libpack/os/thread.h"
#include "tests/unit/harness.h"

#include <fcntl.h>

/* A rollback that has failed leaves its journal for the next start. */
START_TEST(a_journal_that_is_left_outlasts_the_next_commit_of_its_thread)
{
	const char *top = test_folder();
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
