/* What every unit test program shares. Each NAME_test.c defines add_tests(). */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "daemon/support/report.h"

#include <check.h>

void add_tests(TCase *tests);

/* Empty at the start of each test, and freed after it. */
extern struct arena test_arena;
extern struct report test_report;

/* A seeded generator: the same numbers on every machine. Gives a number below `limit`. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

#endif
