/* Saved states. Whatever is accepted has to survive a save, and every kind of change. */
#include "daemon/order/advice.h"
#include "daemon/order/explain/why.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/state/list_file.h"
#include "tests/fuzz/fuzz.h"

static const struct {
	const char *path, *info;
} packs[] = {
	{ "/r/a.pack", "requires <\"b>=1\", x>\nrecommends <r>\nextras <e>" },
	{ "/r/b_1.pack", "" },
	{ "/r/b_2.pack", "conflicts <q>\nloadAfter <p>" },
	{ "/r/c.pack", "requires <\"b_2 | gone\">\nloadBefore <a>" },
	{ "/r/e.pack", "requires <a>" },
	{ "/r/p.pack", "alias: x" },
	{ "/r/q.pack", "alias: x\nconflicts <x>" },
	{ "/r/r.pack", "requires <" },
};

static const char *read_text(void *text, const char *path, size_t limit, struct buffer *out)
{
	(void)path;
	(void)limit;
	buffer_add_text(out, text);
	return NULL;
}

static const struct catalog *the_catalog(struct arena *arena)
{
	static const struct catalog *catalog;
	pack_array all = { 0 };
	for (size_t i = 0; !catalog && i < COUNT_OF(packs); i++) {
		struct info info = { 0 };
		info_read(arena, &(struct info_reader){ read_text, (void *)packs[i].info, NULL },
		          "Info", &info);
		const struct pack_site site = { .path = packs[i].path };
		LIST_ADD(arena, &all, arena_own_pack(arena, pack_create(arena, &site, &info)));
	}
	if (!catalog)
		catalog = catalog_create(NULL, &(pack_array){ 0 }, &all, &(struct config){ 0 });
	return catalog;
}

static void check_saves(struct arena *arena, const struct state *state)
{
	struct buffer *text = arena_buffer(arena);
	struct report report = { .arena = arena };
	struct state again;
	state_write(state, text);
	REQUIRE(state_parse(buffer_text(text), text->length, &again, &report) &&
	        state_same(state, &again));
}

static void try_changes(const struct situation *now, const char *id, struct report *report)
{
	const text_list ids = { &id, 1, 1 };
	const text_list extras = { (const char *[]){ "e" }, 1, 1 };
	struct state next;
	for (int flag = 0; flag < 2; flag++) {
		if (resolve_load(now, &(struct load_request){ .specs = ids, .replace = flag },
		                 &next, report))
			check_saves(report->arena, &next);
		const struct load_request chosen = { .specs = ids,
			                             .choices.without = extras,
			                             .before = flag ? "a" : NULL };
		if (resolve_load(now, &chosen, &next, report))
			check_saves(report->arena, &next);
		if (resolve_unload(now, &(struct unload_request){ ids, false, flag, flag }, &next,
		                   report))
			check_saves(report->arena, &next);
		if (resolve_move(now,
		                 &(struct move_request){ id, flag ? MOVE_FIRST : MOVE_LAST, NULL },
		                 &next, report))
			check_saves(report->arena, &next);
	}
	struct list_file list;
	if (list_file_parse("list", id, strlen(id), &list, report) &&
	    resolve_list(now, &list, &next, report))
		check_saves(report->arena, &next);
	const hold_list holds = { &(struct hold){ .want.spec = id, .holder = "process 7" }, 1, 1 };
	resolve_holds(now->catalog, now->saved, &holds, now->order, &next, report);
}

static void try_state(struct arena *arena, const char *bytes, size_t size)
{
	static const char *const ids[] = { "a", "b", "c", "x", "q", "gone", "e" };
	struct report report = { .arena = arena };
	struct state state;
	if (!state_parse(bytes, size, &state, &report))
		return;
	check_saves(arena, &state);
	const struct catalog *catalog = the_catalog(arena);
	state = state_bind(arena, &state, catalog);
	const struct situation now = { .catalog = catalog, .saved = &state, .order = &state };
	order_audit(arena, &now);
	if (state.members.count)
		state_why(arena, &state, 0);
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		try_changes(&now, ids[i], &report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	try_state(&arena, (const char *)data, size);
	arena_free(&arena);
	return 0;
}
