#include "daemon/support/map.h"
#include "tests/unit/harness.h"

enum { KEYS = 500 };

static const char *key_of(uint32_t number)
{
	return arena_printf(&test_arena, "key%u", number);
}

/* The second round has every key collide, in the last slot. */
START_TEST(every_key_keeps_its_value_as_the_map_grows)
{
	struct map map = { 0 };
	for (uint32_t i = 0; i < KEYS; i++) {
		const uint32_t hash = _i ? UINT32_MAX : hash_text(key_of(i));
		ck_assert_uint_eq(map_get(&map, key_of(i), hash), MAP_NONE);
		uint32_t *value = map_slot(&test_arena, &map, key_of(i), hash);
		ck_assert_uint_eq(*value, MAP_NONE);
		*value = i;
	}
	for (uint32_t i = 0; i < KEYS; i++) {
		const uint32_t hash = _i ? UINT32_MAX : hash_text(key_of(i));
		ck_assert_uint_eq(map_get(&map, key_of(i), hash), i);
		ck_assert_uint_eq(*map_slot(&test_arena, &map, key_of(i), hash), i);
	}
	ck_assert_uint_eq(map.count, KEYS);
}

START_TEST(a_map_with_room_reserved_does_not_move)
{
	struct map map = { 0 };
	map_reserve(&test_arena, &map, KEYS);
	uint32_t *first = map_slot(&test_arena, &map, "", hash_text(""));
	for (uint32_t i = 1; i < KEYS; i++)
		*map_slot(&test_arena, &map, key_of(i), hash_text(key_of(i))) = i;
	*first = 7;
	ck_assert_uint_eq(map_get(&map, "", hash_text("")), 7);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_key_keeps_its_value_as_the_map_grows, 0, 2);
	tcase_add_test(tests, a_map_with_room_reserved_does_not_move);
}
