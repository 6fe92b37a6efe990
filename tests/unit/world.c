#include "tests/unit/world.h"

#include "daemon/order/state/wants.h"
#include "tests/unit/info_files.h"

static const char *path_of(const char *name)
{
	return arena_printf(&test_arena, "/r/%s.pack", name);
}

void world_remove(struct world *world, const char *name)
{
	const char *path = path_of(name);
	size_t kept = 0;
	LIST_EACH (pack, &world->packs)
		if (strcmp((*pack)->site.path, path) != 0)
			world->packs.at[kept++] = *pack;
	world->packs.count = kept;
}

void world_put(struct world *world, const char *name, const char *info)
{
	/* Only after a scan, or adding many packs would take quadratic time. */
	if (world->catalog)
		world_remove(world, name);
	struct pack_site site = { .path = path_of(name) };
	const char *inner = strstr(name, ".pack/");
	if (inner) {
		const size_t length = (size_t)(inner - name) + strlen(".pack");
		site.prefix =
			name_prefix(&test_arena, NULL, arena_slice(&test_arena, name, length));
		site.parent_length = strlen("/r/") + length;
		site.depth = 1;
	}
	const struct info values = read_memory_info(info);
	LIST_ADD(&test_arena, &world->packs,
	         arena_own_pack(&test_arena, pack_create(&test_arena, &site, &values)));
}

void world_put_pigeons(struct world *world, int count)
{
	const char *all = "pigeon0";
	for (int pigeon = 0; pigeon < count; pigeon++) {
		all = pigeon ? arena_printf(&test_arena, "%s, pigeon%d", all, pigeon) : all;
		for (int hole = 1; hole < count; hole++)
			world_put(world, arena_printf(&test_arena, "pigeon%d_%d", pigeon, hole),
			          arena_printf(&test_arena, "alias: hole%d\nconflicts <hole%d>",
			                       hole, hole));
	}
	world_put(world, "pigeons", arena_printf(&test_arena, "requires <%s>", all));
}

void world_scan(struct world *world)
{
	struct catalog *catalog =
		catalog_create(NULL, &(pack_array){ 0 }, &world->packs, &(struct config){ 0 });
	arena_own_catalog(&test_arena, catalog);
	world->catalog = catalog;
	world->saved = state_bind(&test_arena, &world->saved, catalog);
	world->order = state_bind(&test_arena, &world->order, catalog);
}

struct situation world_situation(const struct world *world)
{
	return (struct situation){ world->catalog, &world->saved, &world->order, world->holds };
}

struct command {
	const char *verb;
	struct load_request load;
	struct unload_request unload;
	bool first, last;
};

static void take_flag(struct command *command, const char *flag, char **rest)
{
	struct load_request *load = &command->load;
	const struct {
		const char *name;
		bool *value;
	} switches[] = {
		{ "replace", &load->replace },
		{ "no-recommends", &load->choices.no_recommends },
		{ "all", &command->unload.all },
		{ "cascade", &command->unload.cascade },
		{ "keep-deps", &command->unload.keep_deps },
		{ "first", &command->first },
		{ "last", &command->last },
	};
	for (size_t i = 0; i < COUNT_OF(switches); i++) {
		if (strcmp(flag, switches[i].name) == 0) {
			*switches[i].value = true;
			return;
		}
	}
	if (strcmp(flag, "with") == 0)
		LIST_ADD(&test_arena, &load->choices.with, strtok_r(NULL, " ", rest));
	else if (strcmp(flag, "without") == 0)
		LIST_ADD(&test_arena, &load->choices.without, strtok_r(NULL, " ", rest));
	else if (strcmp(flag, "before") == 0)
		load->before = strtok_r(NULL, " ", rest);
	else if (strcmp(flag, "after") == 0)
		load->after = strtok_r(NULL, " ", rest);
	else
		ck_abort_msg("there is no flag --%s", flag);
}

static struct command parse_command(const char *text)
{
	char *rest = NULL;
	struct command command = { .verb = strtok_r(arena_text(&test_arena, text), " ", &rest) };
	for (const char *word; (word = strtok_r(NULL, " ", &rest));) {
		if (strncmp(word, "--", 2) == 0)
			take_flag(&command, word + 2, &rest);
		else
			LIST_ADD(&test_arena, &command.load.specs, word);
	}
	command.unload.ids = command.load.specs;
	return command;
}

static bool run_apply(const struct world *world, const char *lines, struct state *next)
{
	char *text = arena_text(&test_arena, lines);
	for (char *end = text; (end = strchr(end, ';'));)
		*end = '\n';
	struct list_file list;
	const struct situation now = world_situation(world);
	if (!list_file_parse("list", text, strlen(text), &list, &test_report) ||
	    !resolve_list(&now, &list, next, &test_report))
		return false;
	*next = state_after_apply(&test_arena, next, &world->saved);
	return true;
}

static bool run_move(const struct situation *now, const struct command *command, struct state *next)
{
	const struct load_request *load = &command->load;
	struct move_request move = { load->specs.count ? load->specs.at[0] : "",
		                     command->first ? MOVE_FIRST : MOVE_LAST,
		                     load->before ? load->before : load->after };
	if (move.other)
		move.to = load->before ? MOVE_BEFORE : MOVE_AFTER;
	return resolve_move(now, &move, next, &test_report);
}

/* As in packd, to hold a spec again replaces its hold. */
static void put_hold(hold_list *holds, struct hold hold)
{
	holds->at = arena_copy(&test_arena, holds->at, holds->count, sizeof hold);
	holds->room = holds->count;
	LIST_EACH (old, holds) {
		if (strcmp(old->want.spec, hold.want.spec) == 0) {
			*old = hold;
			return;
		}
	}
	LIST_ADD(&test_arena, holds, hold);
}

static bool next_state(const struct world *world, const char *text, struct state *next,
                       hold_list *holds)
{
	const struct situation now = world_situation(world);
	if (strncmp(text, "apply", strlen("apply")) == 0)
		return run_apply(world, text + strlen("apply"), next);
	const struct command command = parse_command(text);
	if (strcmp(command.verb, "load") == 0)
		return resolve_load(&now, &command.load, next, &test_report);
	if (strcmp(command.verb, "unload") == 0)
		return resolve_unload(&now, &command.unload, next, &test_report);
	const struct toggle_request toggle = { command.unload.ids, command.unload.cascade };
	if (strcmp(command.verb, "disable") == 0)
		return resolve_disable(&now, &toggle, next, &test_report);
	if (strcmp(command.verb, "enable") == 0)
		return resolve_enable(&now, &toggle, next, &test_report);
	if (strcmp(command.verb, "move") == 0)
		return run_move(&now, &command, next);
	if (strcmp(command.verb, "release") == 0)
		*holds = (hold_list){ 0 };
	else if (strcmp(command.verb, "hold") != 0)
		ck_abort_msg("there is no command %s", command.verb);
	LIST_EACH (spec, &command.load.specs) {
		struct hold hold = { .want = command.load.choices,
			             .last = command.last,
			             .holder = "process 7" };
		hold.want.spec = *spec;
		put_hold(holds, hold);
	}
	return true;
}

bool world_run(struct world *world, const char *command)
{
	test_report = (struct report){ .arena = &test_arena };
	struct state next = world->saved, order;
	hold_list holds = world->holds;
	if (!next_state(world, command, &next, &holds) ||
	    !resolve_holds(world->catalog, &next, &holds, &world->order, &order, &test_report))
		return false;
	world->holds = holds;
	world->saved = state_bind(&test_arena, &next, world->catalog);
	world->order = state_bind(&test_arena, &order, world->catalog);
	return true;
}

static struct list_file lock_of(const struct state *state)
{
	struct list_file lock = { .name = "lock", .is_lock = true };
	LIST_EACH (member, &state->members)
		LIST_ADD(&test_arena, &lock.lines,
		         (struct list_line){
				 .want = wants_line(&test_arena, &member->wants, &member->id),
				 .line = (unsigned)lock.lines.count + 1,
				 .version = member->version,
				 .sha256 = "",
				 .dependency = !member->wants.count });
	return lock;
}

bool world_apply_lock(struct world *world, const struct state *locked)
{
	const struct list_file lock = lock_of(locked);
	pack_array pinned = { 0 };
	LIST_EACH (member, &locked->members)
		LIST_ADD(&test_arena, &pinned, member->pack);
	struct state next;
	const struct situation now = world_situation(world);
	if (!resolve_lock(&now, &lock, &pinned, &next, &test_report))
		return false;
	world->holds = (hold_list){ 0 };
	world->order = world->saved = state_bind(&test_arena, &next, world->catalog);
	return true;
}

const char *lock_text(const struct state *state)
{
	const struct list_file lock = lock_of(state);
	struct buffer *text = arena_buffer(&test_arena);
	list_file_write(&lock, text);
	return buffer_text(text);
}

const char *order_text(const struct state *state)
{
	struct buffer *text = arena_buffer(&test_arena);
	LIST_EACH (member, &state->members) {
		const char *version = member_version(member);
		const bool has_version = strcmp(version, "0") != 0;
		buffer_printf(text,
		              member->pack       ? "%s%s%s%s"
		              : member->disabled ? "%s(%s%s%s)"
		                                 : "%s[%s%s%s]",
		              text->length ? " " : "", member->id.text, has_version ? "_" : "",
		              has_version ? version : "");
	}
	return buffer_text(text);
}

const char *order_list(const struct state *state)
{
	struct buffer *text = arena_buffer(&test_arena);
	LIST_EACH (member, &state->members)
		if (member->pack)
			buffer_printf(text, "%s;", member->id.text);
	return buffer_text(text);
}
