#include "daemon/inspect/lock/lock.h"

#include "daemon/index/catalog/former_id.h"
#include "daemon/inspect/lock/contents.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/order/state/index.h"
#include "daemon/order/state/wants.h"
#include "daemon/support/parallel.h"

bool lock_make(const struct state *saved, struct list_file *lock, struct report *report)
{
	/* What only disabled packs need has nothing else to keep it in a lock. */
	struct state enabled = state_enabled(report->arena, saved);
	const struct state *state = &enabled;
	if (enabled.members.count < saved->members.count)
		state_want_unreached(report->arena, &enabled);
	*lock = (struct list_file){ .is_lock = true };
	LIST_EACH (member, &state->members)
		if (!member->pack)
			return refuse_missing("lock", state, member, report);
	struct pack_walk walk = pack_walk_start(report, "hashing", state->members.count);
	LIST_EACH (member, &state->members) {
		const char *hash = contents_hash(&walk, member->pack);
		if (!hash)
			return pack_walk_fail(&walk);
		contents_note_clutter(&walk);
		LIST_ADD(report->arena, &lock->lines,
		         (struct list_line){ .want = wants_line(report->arena, &member->wants,
		                                                &member->pack->id),
		                             .version = member->pack->version_text,
		                             .sha256 = hash,
		                             .dependency = member->wants.count == 0 });
	}
	return true;
}

static bool has_version(const struct pack *pack, const char *text)
{
	struct version version;
	return strcmp(pack->version_text, text) == 0 ||
	       (version_parse(text, &version) && version_compare(&version, &pack->version) == 0);
}

/* Why there is no valid copy of the version. */
static struct pin explain_absence(struct arena *arena, struct pack_run copies, const char *version)
{
	if (copies.count == 0)
		return (struct pin){ PIN_MISSING, NULL,
			             arena_printf(arena,
			                          "version %s is locked, but no pack has this id",
			                          version) };
	/* A broken Info gives no version, so any invalid copy may be the locked one. */
	const struct pack *last = copies.at[copies.count - 1];
	if (last->invalid)
		return (struct pin){ PIN_INVALID, NULL,
			             problem_text(arena, last->site.path, last->invalid) };
	const char *found = match_versions(arena, &(struct match){ .packs = copies });
	return (struct pin){ PIN_VERSION, NULL,
		             arena_printf(arena, "version %s is locked, but there is only %s",
		                          version, found) };
}

static struct pin try_copy(struct pack_walk *walk, const struct pack *pack, const char *locked)
{
	struct arena *arena = walk->report->arena;
	const enum contents_match match = contents_compare(walk, pack, locked);
	if (match == CONTENTS_MATCH)
		return (struct pin){ PIN_FOUND, pack, NULL };
	if (match == CONTENTS_DIFFER)
		return (struct pin){ PIN_CONTENTS, pack, contents_explain(walk, pack, locked) };
	if (walk->step.code != PACK_ERROR_DAMAGED)
		pack_walk_fail(walk);
	return (struct pin){ PIN_INVALID, NULL, arena_text(arena, walk->step.message) };
}

static struct pin pin_line(struct pack_walk *walk, struct pack_run copies,
                           const struct pack *loaded, const struct list_line *line)
{
	struct pin first = { 0 };
	for (size_t i = loaded ? 0 : 1; i <= copies.count && !walk->stopped; i++) {
		const struct pack *pack = i == 0 ? loaded : copies.at[i - 1];
		if ((loaded && i > 0 && pack == loaded) || pack->invalid ||
		    !has_version(pack, line->version))
			continue;
		const struct pin pin = try_copy(walk, pack, line->sha256);
		if (pin.outcome == PIN_FOUND && first.message)
			report_notice(walk->report, "%s, but %s matches the lock%s", first.message,
			              pack->site.path,
			              first.pack ? contents_differences(walk, first.pack, pack)
			                         : "");
		if (pin.outcome == PIN_FOUND)
			return pin;
		if (!first.message)
			first = pin;
	}
	return first.message ? first : explain_absence(walk->report->arena, copies, line->version);
}

struct pinning {
	const struct catalog *catalog;
	const struct list_file *lock;
	const struct report *report;
	struct pin *pins;
};

/* The usual case, on all cores. Nested packs are left to one walk, which opens their ZIP once. */
static void pin_if_only_copy(void *context, size_t place, struct arena *scratch)
{
	const struct pinning *pinning = context;
	const struct list_line *line = &pinning->lock->lines.at[place];
	const struct name id = name_of(scratch, line->want.spec);
	const struct pack_run copies =
		catalog_copies(pinning->catalog, catalog_current_id(pinning->catalog, &id));
	if (copies.count != 1 || copies.at[0]->invalid || copies.at[0]->site.depth ||
	    !has_version(copies.at[0], line->version))
		return;
	struct report report = report_for_thread(pinning->report, scratch);
	struct pack_walk walk = pack_walk_start(&report, "hashing", pinning->lock->lines.count);
	walk.done = place;
	if (contents_compare(&walk, copies.at[0], line->sha256) == CONTENTS_MATCH &&
	    !report.notices.count)
		pinning->pins[place] = (struct pin){ PIN_FOUND, copies.at[0], NULL };
}

const struct pin *lock_pin(const struct catalog *catalog, const struct state *current,
                           const struct list_file *lock, struct report *report)
{
	struct pin *pins = NEW_ARRAY(report->arena, struct pin, lock->lines.count);
	struct pack_walk walk = pack_walk_start(report, "hashing", lock->lines.count);
	const struct state_index index = index_state(report->arena, catalog, current);
	/* Whatever this leaves unpinned, even for lack of memory, is tried again below. */
	parallel_for(lock->lines.count, pin_if_only_copy,
	             &(struct pinning){ catalog, lock, report, pins });
	for (size_t i = 0; i < lock->lines.count && !walk.stopped; i++) {
		walk.done = i;
		if (pins[i].pack)
			continue;
		const struct name written = name_of(report->arena, lock->lines.at[i].want.spec);
		const struct name id = *catalog_current_id(catalog, &written);
		const uint32_t member = index_find(&index, &id);
		pins[i] = pin_line(&walk, catalog_copies(catalog, &id),
		                   member == MAP_NONE ? NULL : current->members.at[member].pack,
		                   &lock->lines.at[i]);
	}
	return walk.stopped ? NULL : pins;
}

const char *lock_find_copy(const struct catalog *catalog, const struct state *current,
                           const char *spec, const char *sha256, struct report *report)
{
	const struct pack *any = resolve_one(catalog, current, spec, report);
	if (!any)
		return NULL;
	struct list_line line = { .want.spec = any->id.text,
		                  .version = any->version_text,
		                  .sha256 = sha256 };
	const struct pin *pin =
		lock_pin(catalog, current, &(struct list_file){ .lines = { &line, 1, 1 } }, report);
	if (pin && pin->outcome != PIN_FOUND)
		report_format(report, PACK_ERROR_REFUSED,
		              "cannot hold %s: %s\n  try: get the locked pack", spec, pin->message);
	return pin && pin->outcome == PIN_FOUND ? pin->pack->site.path : NULL;
}

bool steps_by_contents(const struct state *before, const struct state *after, step_list *steps,
                       struct report *report)
{
	struct arena *arena = report->arena;
	struct state_index index = { 0 };
	struct pack_walk walk = { 0 };
	bool *replaced = NEW_ARRAY(arena, bool, after->members.count);
	for (size_t i = 0; i < after->members.count && !walk.stopped; i++) {
		const struct pack *new = after->members.at[i].pack;
		if (!new || (i < before->members.count && before->members.at[i].pack == new))
			continue;
		if (!index.state)
			index = index_state(arena, NULL, before);
		const uint32_t place = index_find(&index, &new->id);
		const struct pack *old = place == MAP_NONE ? NULL : before->members.at[place].pack;
		if (!old || old == new || strcmp(old->version_text, new->version_text) != 0)
			continue;
		if (!walk.report)
			walk = pack_walk_start(report, "hashing", 0);
		const char *hash = contents_hash(&walk, old);
		replaced[i] = !hash || !same_text(hash, contents_hash(&walk, new));
	}
	*steps = state_steps(arena, before, after, replaced);
	return !walk.stopped;
}
