#include "daemon/order/resolve/repeat.h"

enum { MOST_PASSES = 16 };

struct note {
	const char *text;
	bool is_doubtful;
	struct doubt doubt;
};

typedef LIST(struct note) note_list;

static bool is_refuted(const struct roster *roster, const struct doubt *doubt)
{
	if (doubt->pack)
		return roster_find_pack(roster, doubt->pack) != MAP_NONE;
	return !doubt->spec || roster_scan(roster, doubt->spec).count;
}

static void drop_refuted(note_list *notes, const struct pass *pass)
{
	const struct roster roster =
		roster_of(pass->report->arena, pass->puzzle.catalog, &pass->result);
	size_t kept = 0;
	LIST_EACH (note, notes)
		if (!note->is_doubtful || !is_refuted(&roster, &note->doubt))
			notes->at[kept++] = *note;
	notes->count = kept;
}

static void take_notes(struct arena *arena, note_list *notes, const struct pass *pass)
{
	if (notes->count)
		drop_refuted(notes, pass);
	const size_t earlier = notes->count;
	struct map told = { 0 };
	for (size_t i = 0; i < earlier; i++)
		*map_slot(arena, &told, notes->at[i].text, hash_text(notes->at[i].text)) = 0;
	LIST_EACH (notice, &pass->report->notices) {
		if (map_get(&told, *notice, hash_text(*notice)) != MAP_NONE)
			continue;
		struct note note = { .text = arena_text(arena, *notice) };
		LIST_EACH (doubt, &pass->puzzle.doubts)
			if (doubt->notice == *notice)
				note = (struct note){ note.text, true, *doubt };
		LIST_ADD(arena, notes, note);
	}
}

/* A puzzle takes several times the memory of the packs that it chooses, so unless it is about a few
 * among many, the result is copied out and the puzzle freed. */
static struct state take_result(struct arena *arena, const struct pass *pass)
{
	if (pass->is_final && pass->puzzle.nodes.count < pass->result.members.count / 2)
		return pass->result;
	const struct state result = state_bind(arena, &pass->result, pass->puzzle.catalog);
	arena_free(pass->report->arena);
	return result;
}

bool repeat_until_settled(bool (*run)(void *request, struct pass *pass), void *request,
                          struct state *result, struct report *report)
{
	note_list notes = { 0 };
	bool done = true;
	for (int count = 0; count < MOST_PASSES; count++) {
		struct report own = { .arena = arena_child(report->arena) };
		struct pass pass = { .from = count ? result : NULL, .report = &own };
		const bool solved = run(request, &pass);
		if (count && (!solved || state_same(result, &pass.result))) {
			arena_free(own.arena);
			break;
		}
		take_notes(report->arena, &notes, &pass);
		if (!solved) {
			done = report_fail(report, own.code, "%s", own.message);
			break;
		}
		*result = take_result(report->arena, &pass);
		if (pass.is_final)
			break;
	}
	LIST_EACH (note, &notes)
		LIST_ADD(report->arena, &report->notices, note->text);
	return done;
}
