/* What every unit test program shares. Each NAME_test.c defines add_tests(). */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "daemon/support/report.h"

#include <check.h>

/* An emulator is many times slower, so there a property test runs only its first batch of seeds. */
#ifdef FIRST_BATCH_ONLY
#undef tcase_add_loop_test
#define tcase_add_loop_test(tests, test, first, end) \
	tcase_add_loop_test_raise_signal(tests, test, 0, first, (first) + 1)
#endif

void add_tests(TCase *tests);
/* In place of `tests`, for one that takes seconds to show how cost grows. Emulators skip these. */
extern TCase *scale_tests;

/* Empty at the start of each test, and freed after it. */
extern struct arena test_arena;
extern struct report test_report;

/* A new, empty folder, which is removed with test_arena. */
const char *test_folder(void);

/* A seeded generator: the same numbers on every machine. Gives a number below `limit`. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

#endif
