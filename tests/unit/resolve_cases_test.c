/* The rules of the load order, as the cases in the text files of resolve_cases/. A blank line ends
 * a case, and each starts with no packs. Its lines are taken in turn:
 *
 *   NAME: INFO   writes a pack, with " & " for a line end
 *   rm NAME      removes one
 *   $ COMMAND    runs one of world_run(); it has to succeed, and to do nothing when repeated
 *   = ORDER      is the order now, as order_text() gives it
 *   ! TEXT       instead, the command before was refused in these words
 *   ~ TEXT       is part of the only notice of the last command
 *   lock         remembers the lock of the saved state
 *   forget       empties the state
 *   sync         applies the remembered lock
 *   locked       checks that the saved state has that lock
 *   # TEXT       is a comment
 */
#include "tests/unit/world.h"

#include <glob.h>
#include <stdio.h>

struct player {
	struct world world;
	const char *place;
	struct report report; /* of the last command */
	bool was_refused;
	struct state locked;
};

static void run(struct player *player, const char *command)
{
	world_scan(&player->world);
	player->was_refused = !world_run(&player->world, command);
	player->report = test_report;
	struct world again = player->world;
	ck_assert_msg(player->was_refused || world_run(&again, command) ||
	                      strstr(command, "unload") == command,
	              "%s: refused when repeated: %s", player->place, test_report.message);
	ck_assert_msg(state_same(&again.order, &player->world.order) &&
	                      state_same(&again.saved, &player->world.saved),
	              "%s: when repeated, it gives %s", player->place, order_text(&again.order));
}

static void edit(struct player *player, char *line)
{
	struct world *world = &player->world;
	char *colon = strchr(line, ':');
	for (char *end = line; (end = strchr(end, '&'));)
		*end = '\n';
	if (colon) {
		*colon = '\0';
		world_put(world, line, colon + 1);
	} else {
		const size_t count = world->packs.count;
		if (strncmp(line, "rm ", strlen("rm ")) == 0)
			world_remove(world, line + strlen("rm "));
		ck_assert_msg(world->packs.count < count,
		              "%s: this neither writes nor removes a pack", player->place);
	}
	world_scan(world);
}

static void play(struct player *player, char *line)
{
	struct world *world = &player->world;
	const struct report *report = &player->report;
	const char *text = line + (line[0] && line[1] ? 2 : strlen(line));
	ck_assert_msg(player->was_refused == (*line == '!'), "%s: the command before %s",
	              player->place, player->was_refused ? report->message : "was not refused");
	player->was_refused = false;
	if (!*line) {
		*world = (struct world){ 0 };
	} else if (*line == '$') {
		run(player, text);
	} else if (*line == '=') {
		world_scan(world);
		const struct state all =
			state_with_disabled(&test_arena, &world->order, &world->saved);
		const char *order = order_text(&all);
		ck_assert_msg(strcmp(order, text) == 0, "%s: the order is %s", player->place,
		              order);
	} else if (*line == '!') {
		ck_assert_msg(strstr(report->message, text), "%s: it said %s", player->place,
		              report->message);
	} else if (*line == '~') {
		const char *notices = texts_join(&test_arena, &report->notices, "\n", SIZE_MAX);
		ck_assert_msg(report->notices.count == 1 && strstr(notices, text), "%s: it said %s",
		              player->place, notices);
	} else if (strcmp(line, "lock") == 0) {
		player->locked = world->saved;
	} else if (strcmp(line, "forget") == 0) {
		*world = (struct world){ .packs = world->packs, .catalog = world->catalog };
	} else if (strcmp(line, "sync") == 0) {
		ck_assert_msg(world_apply_lock(world, &player->locked), "%s: %s", player->place,
		              test_report.message);
	} else if (strcmp(line, "locked") == 0) {
		const char *lock = lock_text(&world->saved);
		ck_assert_msg(strcmp(lock, lock_text(&player->locked)) == 0, "%s: the lock is\n%s",
		              player->place, lock);
	} else if (*line != '#') {
		edit(player, line);
	}
}

static glob_t files;

START_TEST(the_order_is_as_the_rules_say)
{
	ck_assert_msg(files.gl_pathc, "found no cases; run this from the top of the source");
	FILE *file = fopen(files.gl_pathv[_i], "r");
	ck_assert_ptr_nonnull(file);
	struct player player = { 0 };
	char line[1024];
	for (int number = 1; fgets(line, sizeof line, file); number++) {
		player.place = arena_printf(&test_arena, "%s:%d", files.gl_pathv[_i], number);
		play(&player, arena_slice(&test_arena, line, strcspn(line, "\n")));
	}
	play(&player, (char[]){ "" });
	ck_assert_int_eq(fclose(file), 0);
}

void add_tests(TCase *tests)
{
	const bool found = glob("tests/unit/resolve_cases/*.txt", 0, NULL, &files) == 0;
	tcase_add_loop_test(tests, the_order_is_as_the_rules_say, 0,
	                    found ? (int)files.gl_pathc : 1);
}
