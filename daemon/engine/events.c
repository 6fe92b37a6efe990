#include "daemon/engine/events.h"

#include "daemon/index/catalog/edit_log.h"
#include "daemon/order/order.h"

struct event_builder {
	struct arena *arena;
	event_list events;
};

static void add_event(struct event_builder *builder, const char *kind, const struct name *name,
                      const struct pack *pack)
{
	LIST_ADD(builder->arena, &builder->events, (struct event){ kind, name, pack->id.text });
}

static bool is_same_copy(const struct pack *a, const struct pack *b)
{
	return a == b || (name_same(&a->id, &b->id) && strcmp(a->site.path, b->site.path) == 0);
}

/* Adds an event for each of `packs` that has no record in `others`, not even a newer or an older
 * one. */
static void add_unmatched(struct event_builder *builder, const char *kind, const pack_array *packs,
                          const pack_array *others)
{
	struct map by_path = { 0 };
	for (uint32_t i = 0; i < others->count; i++)
		*map_at(builder->arena, &by_path, others->at[i]->site.path) = i;
	LIST_EACH (pack, packs) {
		const uint32_t other = map_find(&by_path, (*pack)->site.path);
		if (other >= others->count || !is_same_copy(*pack, others->at[other]))
			add_event(builder, kind, &(*pack)->id, *pack);
	}
}

static void compare_catalogs(struct event_builder *builder, struct pack_run before,
                             struct pack_run after)
{
	pack_array only_old = { 0 }, only_new = { 0 };
	for (size_t i = 0, k = 0; i < before.count || k < after.count;) {
		if (i < before.count && k < after.count && before.at[i] == after.at[k]) {
			i++;
			k++;
			continue;
		}
		const bool is_old =
			k == after.count ||
			(i < before.count && compare_packs(&before.at[i], &after.at[k]) < 0);
		const struct pack *pack = is_old ? before.at[i++] : after.at[k++];
		pack_array *only = is_old ? &only_old : &only_new;
		if (!pack->invalid)
			LIST_ADD(builder->arena, only, pack);
	}
	add_unmatched(builder, "removed", &only_old, &only_new);
	add_unmatched(builder, "added", &only_new, &only_old);
}

static struct state without_missing(struct arena *arena, const struct state *order)
{
	bool *present = NEW_ARRAY(arena, bool, order->members.count), all = true;
	for (size_t i = 0; i < order->members.count; i++) {
		present[i] = order->members.at[i].pack != NULL;
		all &= present[i];
	}
	return all ? *order : state_keep(arena, order, present);
}

static void compare_orders(struct event_builder *builder, const struct snapshot *before,
                           const struct snapshot *after)
{
	static const char *const kinds[] = {
		[STEP_ADDED] = "loaded", [STEP_DROPPED] = "unloaded", [STEP_MOVED] = "moved"
	};
	const struct state was = without_missing(builder->arena, &before->order);
	const struct state now = without_missing(builder->arena, &after->order);
	const step_list steps = state_steps(builder->arena, &was, &now, NULL);
	LIST_EACH (step, &steps) {
		const struct pack *pack = step->member->pack;
		const struct member *other =
			snapshot_member(step->kind == STEP_DROPPED ? after : before, &pack->id);
		/* A pack whose version was edited has only changed. */
		if (step->kind == STEP_MOVED || !other || !other->pack ||
		    !is_same_copy(pack, other->pack))
			add_event(builder, kinds[step->kind], &pack->id, pack);
	}
}

static void compare_snapshots(struct event_builder *builder, const struct snapshot *before,
                              const struct snapshot *after)
{
	if (before->catalog->serial != after->catalog->serial)
		compare_catalogs(builder, before->catalog->packs, after->catalog->packs);
	LIST_EACH (was, &before->names)
		if (!snapshot_provider(after, was->name))
			add_event(builder, "unlinked", was->name, was->pack);
	compare_orders(builder, before, after);
	LIST_EACH (now, &after->names) {
		const struct provided *was = snapshot_provider(before, now->name);
		if (!was || !is_same_copy(was->pack, now->pack))
			add_event(builder, "linked", now->name, now->pack);
		else if (was->pack != now->pack)
			add_event(builder, "changed", now->name, now->pack);
	}
}

static bool provides(const struct snapshot *snapshot, const struct name *name,
                     const struct pack *pack)
{
	const struct provided *provided = snapshot_provider(snapshot, name);
	return provided && provided->pack == pack;
}

/* A name with another record behind it has had its event. */
static void add_edited(struct event_builder *builder, const struct snapshot *before,
                       const struct snapshot *after)
{
	const edit_list edits =
		catalog_edits(builder->arena, after->catalog, before->catalog->edit_count);
	struct map told = { 0 };
	LIST_EACH (edit, &edits) {
		const struct name id = name_of(builder->arena, edit->id);
		const struct member *member = snapshot_member(after, &id);
		const struct pack *pack = member ? member->pack : NULL;
		if (!pack || pack->lineage != edit->lineage ||
		    !map_add(builder->arena, &told, id.key))
			continue;
		for (size_t i = 0; i <= pack->offers.count; i++) {
			const struct name *name = i ? &pack->offers.at[i - 1].name : &pack->id;
			if (provides(before, name, pack) && provides(after, name, pack) &&
			    (!i || !name_same(name, &pack->id)))
				add_event(builder, "changed", name, pack);
		}
	}
}

event_list events_between(struct arena *arena, const struct snapshot *before,
                          const struct snapshot *after)
{
	struct event_builder builder = { .arena = arena };
	if (before->serial != after->serial)
		compare_snapshots(&builder, before, after);
	add_edited(&builder, before, after);
	return builder.events;
}

event_list events_replay(struct arena *arena, const struct snapshot *snapshot)
{
	struct event_builder builder = { .arena = arena };
	LIST_EACH (member, &snapshot->order.members)
		if (member->pack)
			add_event(&builder, "loaded", &member->pack->id, member->pack);
	LIST_EACH (provided, &snapshot->names)
		add_event(&builder, "linked", provided->name, provided->pack);
	return builder.events;
}
