#include "tests/unit/harness.h"

#include "libpack/common/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_UNTIL_HUNG = 300 };

struct arena test_arena;
struct report test_report;
TCase *scale_tests;

static void remove_folder(void *path)
{
	ck_assert(remove_tree(AT_FDCWD, path));
}

const char *test_folder(void)
{
	char *path = arena_path(&test_arena, os_temporary_folder(), "packd-unit-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(path));
	arena_defer(&test_arena, remove_folder, path);
	return path;
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(((*seed >> 32) * limit) >> 32);
}

static void set_up(void)
{
	test_report = (struct report){ .arena = &test_arena };
}

static void tear_down(void)
{
	arena_free(&test_arena);
}

static TCase *add_case(Suite *suite, const char *name)
{
	TCase *tests = tcase_create(name);
	tcase_set_tags(tests, name);
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, SECONDS_UNTIL_HUNG);
	suite_add_tcase(suite, tests);
	return tests;
}

int main(int argc, char **argv)
{
	const char *slash = argc > 0 ? strrchr(argv[0], '/') : NULL;
	Suite *suite = suite_create(slash ? slash + 1 : "tests");
	TCase *tests = add_case(suite, "plain");
	scale_tests = add_case(suite, "scale");
	add_tests(tests);
	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
