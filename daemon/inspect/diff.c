#include "daemon/inspect/diff.h"

#include "daemon/inspect/lock/lock.h"
#include "daemon/inspect/lock/pack_walk.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/order/state/index.h"

enum side { OLD, NEW, SIDES };
enum { SHOWN_DIGITS = 8 };

struct diffed_order {
	const struct list_file *file;
	struct state state; /* a lock's members match its lines, and may have no pack */
	struct state_index members;
};

/* A name or a file, and the latest member that has it on each side. */
struct contest {
	struct name name;
	uint32_t winner[SIDES];
};

struct contests {
	LIST(struct contest) all;
	struct map index;
};

struct diff {
	struct report *report;
	struct arena *arena;
	struct diffed_order orders[SIDES];
	struct state current; /* whose copies a file is taken to mean, where they fit */
	difference_list *differences;
	struct contests names, files;
};

static bool order_of_lock(const struct catalog *catalog, const struct state *current,
                          struct diffed_order *order, struct report *report)
{
	const struct pin *pins = lock_pin(catalog, current, order->file, report);
	for (size_t i = 0; pins && i < order->file->lines.count; i++) {
		const struct list_line *line = &order->file->lines.at[i];
		LIST_ADD(report->arena, &order->state.members,
		         (struct member){ .id = pins[i].pack
		                                        ? pins[i].pack->id
		                                        : name_of(report->arena, line->want.spec),
		                          .version = line->version,
		                          .pack = pins[i].pack });
	}
	return pins != NULL;
}

static bool read_order(struct diff *diff, const struct catalog *catalog, struct diffed_order *order)
{
	const struct situation now = { .catalog = catalog,
		                       .saved = &diff->current,
		                       .order = &diff->current };
	if (order->file->is_lock ? !order_of_lock(catalog, &diff->current, order, diff->report)
	                         : !resolve_list(&now, order->file, &order->state, diff->report))
		return false;
	order->state = state_enabled(diff->arena, &order->state);
	order->members = index_state(diff->arena, NULL, &order->state);
	return true;
}

/* Its packs are hashed only to compare them with a lock. */
static bool read_saved_order(struct diff *diff, struct diffed_order *order)
{
	struct list_file *lock = NEW(diff->arena, struct list_file);
	LIST_EACH (member, &diff->current.members)
		if (member->pack)
			LIST_ADD(diff->arena, &order->state.members,
			         (struct member){ member->id, member_version(member),
			                          member->source, .pack = member->pack });
	order->file = lock;
	order->members = index_state(diff->arena, NULL, &order->state);
	return !diff->orders[OLD].file->is_lock || lock_make(&order->state, lock, diff->report);
}

static void add(struct diff *diff, const char *change, const char *name, const char *before,
                const char *after)
{
	LIST_ADD(diff->arena, diff->differences,
	         (struct difference){ change, name, before, after });
}

static const struct member *member_at(const struct diff *diff, enum side side, uint32_t index)
{
	return index == MAP_NONE ? NULL : &diff->orders[side].state.members.at[index];
}

static const char *locked_hash(const struct diff *diff, enum side side, uint32_t index)
{
	const struct list_file *file = diff->orders[side].file;
	return file->is_lock ? file->lines.at[index].sha256 : NULL;
}

static void compare_copies(struct diff *diff, uint32_t old_index, uint32_t new_index)
{
	const struct member *before = member_at(diff, OLD, old_index);
	const struct member *after = member_at(diff, NEW, new_index);
	const char *old_hash = locked_hash(diff, OLD, old_index);
	const char *new_hash = locked_hash(diff, NEW, new_index);
	if (strcmp(before->version, after->version) != 0)
		add(diff, "switched", after->id.text, before->version, after->version);
	else if (old_hash && new_hash && strcmp(old_hash, new_hash) != 0)
		add(diff, "switched", after->id.text,
		    arena_printf(diff->arena, "%s sha256:%.*s", before->version, SHOWN_DIGITS,
		                 old_hash),
		    arena_printf(diff->arena, "%s sha256:%.*s", after->version, SHOWN_DIGITS,
		                 new_hash));
}

/* Without versions, a pack that is switched in place does not count as dropped and added. */
static struct state ids_of(struct arena *arena, const struct state *state)
{
	struct state ids = { 0 };
	LIST_EACH (member, &state->members)
		LIST_ADD(arena, &ids.members, (struct member){ .id = member->id, .version = "" });
	return ids;
}

static void compare_members(struct diff *diff)
{
	const struct diffed_order *before = &diff->orders[OLD], *after = &diff->orders[NEW];
	const struct state old_ids = ids_of(diff->arena, &before->state);
	const struct state new_ids = ids_of(diff->arena, &after->state);
	const step_list steps = state_steps(diff->arena, &old_ids, &new_ids, NULL);
	bool *moved = NEW_ARRAY(diff->arena, bool, new_ids.members.count);
	LIST_EACH (step, &steps)
		if (step->kind == STEP_MOVED)
			moved[step->member - new_ids.members.at] = true;
	LIST_EACH (member, &before->state.members)
		if (index_find(&after->members, &member->id) == MAP_NONE)
			add(diff, "dropped", member->id.text, member->version, "");
	for (uint32_t i = 0; i < new_ids.members.count; i++) {
		const struct member *member = member_at(diff, NEW, i);
		const uint32_t was = index_find(&before->members, &member->id);
		if (was == MAP_NONE)
			add(diff, "added", member->id.text, "", member->version);
		else
			compare_copies(diff, was, i);
		if (moved[i])
			add(diff, "moved", member->id.text,
			    arena_printf(diff->arena, "%u", was + 1),
			    arena_printf(diff->arena, "%u", i + 1));
	}
}

static struct contest *enter(struct arena *arena, struct contests *contests, struct name name,
                             const uint32_t member[static SIDES])
{
	uint32_t index = map_get(&contests->index, name.key, name.hash);
	if (index == MAP_NONE) {
		const char *key = arena_text(arena, name.key);
		name.text = name.text == name.key ? key : arena_text(arena, name.text);
		name.key = key;
		index = (uint32_t)contests->all.count;
		*map_slot(arena, &contests->index, key, name.hash) = index;
		LIST_ADD(arena, &contests->all, (struct contest){ name, { MAP_NONE, MAP_NONE } });
	}
	uint32_t *winner = contests->all.at[index].winner;
	for (size_t side = 0; side < SIDES; side++)
		if (member[side] != MAP_NONE &&
		    (winner[side] == MAP_NONE || winner[side] < member[side]))
			winner[side] = member[side];
	return &contests->all.at[index];
}

static void enter_names(struct diff *diff, const struct pack *pack,
                        const uint32_t member[static SIDES])
{
	LIST_EACH (offer, &pack->offers) {
		struct contest *contest = enter(diff->arena, &diff->names, offer->name, member);
		/* An alias never hides an id. */
		for (size_t side = 0; side < SIDES; side++) {
			const uint32_t owner =
				index_find(&diff->orders[side].members, &offer->name);
			if (owner != MAP_NONE)
				contest->winner[side] = owner;
		}
	}
}

static bool enter_files(struct pack_walk *walk, struct contests *files, const struct pack *pack,
                        const uint32_t member[static SIDES])
{
	if (!pack_walk_open(walk, pack))
		return pack_walk_fail(walk);
	const char *info = pack->info.file ? name_of(walk->step.arena, pack->info.file).key : "";
	LIST_EACH (file, &walk->listing.files)
		if (strcmp(file->key, info) != 0)
			enter(walk->report->arena, files,
			      (struct name){ file->path, file->key, hash_text(file->key) }, member);
	return true;
}

/* A pack that is on both sides is entered once, with the new ones. */
static bool enter_packs(struct diff *diff, struct pack_walk *walk, enum side side)
{
	const enum side other = side == NEW ? OLD : NEW;
	for (uint32_t i = 0; i < diff->orders[side].state.members.count; i++) {
		const struct pack *pack = member_at(diff, side, i)->pack;
		if (!pack)
			continue;
		uint32_t member[SIDES];
		member[side] = i;
		member[other] = index_find_pack(&diff->orders[other].members, pack);
		if (side == OLD && member[NEW] != MAP_NONE)
			continue;
		enter_names(diff, pack, member);
		if (!enter_files(walk, &diff->files, pack, member))
			return false;
	}
	return true;
}

static int compare_contests(const void *a, const void *b)
{
	return strcmp(((const struct contest *)a)->name.key, ((const struct contest *)b)->name.key);
}

/* With `both`, only what passes from one pack to another; else also what comes or goes. */
static void add_new_winners(struct diff *diff, const char *change, const struct contests *contests,
                            bool both)
{
	LIST(struct contest) changed = { 0 };
	LIST_EACH (contest, &contests->all) {
		const struct member *before = member_at(diff, OLD, contest->winner[OLD]);
		const struct member *after = member_at(diff, NEW, contest->winner[NEW]);
		if (before && after ? !name_same(&before->id, &after->id) : !both)
			LIST_ADD(diff->arena, &changed, *contest);
	}
	LIST_SORT(&changed, compare_contests);
	LIST_EACH (contest, &changed) {
		const struct member *before = member_at(diff, OLD, contest->winner[OLD]);
		const struct member *after = member_at(diff, NEW, contest->winner[NEW]);
		add(diff, change, contest->name.text, before ? before->id.text : "",
		    after ? after->id.text : "");
	}
}

static void tell_of_absent(struct diff *diff, const struct diffed_order *order)
{
	text_list absent = { 0 };
	LIST_EACH (member, &order->state.members)
		if (!member->pack)
			LIST_ADD(diff->arena, &absent,
			         arena_printf(diff->arena, "%s %s", member->id.text,
			                      member->version));
	if (absent.count)
		report_notice(diff->report,
		              "%s locks packs that are not here, so their names and files are not "
		              "compared: %s",
		              order->file->name,
		              texts_join(diff->arena, &absent, ", ", MOST_NAMED));
}

bool lists_diff(const struct snapshot *snapshot, const struct list_file *before,
                const struct list_file *after, difference_list *differences, struct report *report)
{
	struct diff diff = { .report = report,
		             .arena = report->arena,
		             .orders = { { .file = before }, { .file = after } },
		             .differences = differences };
	const struct catalog *catalog = snapshot->catalog;
	if (!after)
		diff.current = snapshot->saved;
	if (!read_order(&diff, catalog, &diff.orders[OLD]) ||
	    !(after ? read_order(&diff, catalog, &diff.orders[NEW])
	            : read_saved_order(&diff, &diff.orders[NEW])))
		return false;
	compare_members(&diff);
	if (differences->count == 0)
		return true;
	struct pack_walk walk =
		pack_walk_start(report, "comparing files", diff.orders[NEW].state.members.count);
	if (!enter_packs(&diff, &walk, NEW) || !enter_packs(&diff, &walk, OLD))
		return false;
	tell_of_absent(&diff, &diff.orders[OLD]);
	tell_of_absent(&diff, &diff.orders[NEW]);
	add_new_winners(&diff, "name", &diff.names, false);
	add_new_winners(&diff, "file", &diff.files, true);
	return true;
}
