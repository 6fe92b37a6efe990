#include "daemon/support/arena.h"
#include "tests/unit/harness.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool is_all(const unsigned char *bytes, size_t size, unsigned char value)
{
	return !size || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

START_TEST(allocations_are_zeroed_aligned_and_apart_also_after_a_reset)
{
	enum { COUNT = 250 };
	uint64_t seed = 1;
	for (int round = 0; round < 4; round++) {
		unsigned char *blocks[COUNT];
		size_t sizes[COUNT];
		for (int i = 0; i < COUNT; i++) {
			arena_slice(&test_arena, "odd lengths", random_below(&seed, 8));
			sizes[i] = random_below(&seed, i % 50 ? 100 : 20000);
			blocks[i] = arena_alloc(&test_arena, sizes[i], 1);
			ck_assert((uintptr_t)blocks[i] % 8 == 0 && is_all(blocks[i], sizes[i], 0));
			memset(blocks[i], i + 1, sizes[i]);
		}
		for (int i = 0; i < COUNT; i++)
			ck_assert(is_all(blocks[i], sizes[i], (unsigned char)(i + 1)));
		arena_reset(&test_arena);
	}
}

START_TEST(texts_are_copied_whole)
{
	ck_assert_ptr_null(arena_text(&test_arena, NULL));
	ck_assert_str_eq(arena_slice(&test_arena, "abc", 2), "ab");
	ck_assert_str_eq(arena_path(&test_arena, "/a", "b"), "/a/b");
	ck_assert_str_eq(arena_path(&test_arena, "/", "b"), "/b");
	ck_assert_str_eq(arena_path(&test_arena, "", "b"), "b");
	for (int length = 250; length < 260; length++)
		ck_assert_str_eq(arena_printf(&test_arena, "%*s", length, "x") + length - 2, " x");
}

static char released[8];

static void note_release(void *letter)
{
	released[strlen(released)] = *(const char *)letter;
}

START_TEST(resources_are_released_once_and_latest_first)
{
	const int fd = *arena_own_fd(&test_arena, dup(STDERR_FILENO));
	int *owned = arena_own_fd(&test_arena, dup(STDERR_FILENO));
	const int taken_back = *owned;
	*owned = -1;
	arena_defer(&test_arena, note_release, "a");
	arena_defer(arena_child(&test_arena), note_release, "b");
	struct arena *early = arena_child(&test_arena);
	arena_defer(early, note_release, "c");
	arena_defer(&test_arena, note_release, "d");
	arena_free(early);
	arena_reset(&test_arena);
	arena_free(&test_arena);
	ck_assert_str_eq(released, "cdba");
	ck_assert(fd >= 0 && fcntl(fd, F_GETFD) < 0 && close(taken_back) == 0);
}

START_TEST(an_arena_may_live_in_its_own_memory)
{
	struct arena first = { 0 };
	struct arena *inside = NEW(&first, struct arena);
	*inside = first;
	arena_alloc(inside, 10000, 1);
	arena_defer(inside, note_release, "a");
	arena_free(inside);
	ck_assert_str_eq(released, "a");
}

static void overflow_a_size(void *arena)
{
	arena_alloc(arena, SIZE_MAX / 8 + 2, 8);
}

static void use_a_failed_buffer(void *arena)
{
	struct buffer *buffer = arena_buffer(arena);
	buffer_reserve(buffer, SIZE_MAX);
	buffer_text(buffer);
}

static void fail_inside_and_then_outside(void *steps)
{
	*(int *)steps += !attempt(overflow_a_size, &test_arena);
	*(int *)steps += !attempt(use_a_failed_buffer, &test_arena);
	out_of_memory();
}

START_TEST(running_out_escapes_to_the_innermost_attempt)
{
	int steps = 0;
	const char *earlier = arena_text(&test_arena, "earlier");
	ck_assert(!attempt(fail_inside_and_then_outside, &steps));
	ck_assert_int_eq(steps, 2);
	ck_assert(attempt(note_release, "a"));
	ck_assert_str_eq(arena_text(&test_arena, earlier), "earlier");
}

static void forget_releases(void)
{
	memset(released, 0, sizeof released);
}

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, forget_releases, NULL);
	tcase_add_test(tests, allocations_are_zeroed_aligned_and_apart_also_after_a_reset);
	tcase_add_test(tests, texts_are_copied_whole);
	tcase_add_test(tests, resources_are_released_once_and_latest_first);
	tcase_add_test(tests, an_arena_may_live_in_its_own_memory);
	tcase_add_test(tests, running_out_escapes_to_the_innermost_attempt);
}
