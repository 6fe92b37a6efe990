#include "daemon/engine/holds.h"
#include "daemon/server/call.h"
#include "daemon/server/methods/list_param.h"
#include "daemon/server/methods/methods.h"

/* A lock is held as exactly its packs, once their contents have been found to match. */
static bool wants_of_lock(struct request *request, want_list *wants)
{
	struct state locked;
	if (!param_list_state(request, "list", &(struct state){ 0 }, &locked))
		return false;
	LIST_EACH (member, &locked.members) {
		struct version version;
		const char *spec = version_parse(member->version, &version)
		                           ? arena_printf(request->arena, "%s=%s", member->id.text,
		                                          member->version)
		                           : member->id.text;
		LIST_ADD(request->arena, wants,
		         (struct want){ .spec = spec, .no_recommends = true });
	}
	return true;
}

static bool wants_of_list(struct request *request, want_list *wants)
{
	struct client_file file;
	struct list_file list;
	if (!param_file(request, "list", &file) ||
	    !list_file_parse(file.name, file.bytes, file.size, &list, &request->report))
		return false;
	if (list.is_lock)
		return wants_of_lock(request, wants);
	LIST_EACH (line, &list.lines)
		LIST_ADD(request->arena, wants, line->want);
	return true;
}

/* Lists the caller's holds, each as the params that would take it again. */
static void describe_holds(struct request *request, const struct holdings *holdings)
{
	struct buffer *out = request->result;
	json_array(out, "holds");
	for (size_t i = 0; i < holdings->holds.count; i++) {
		const struct hold *hold = &holdings->holds.at[i];
		if (holdings->owners.at[i] != request->call->caller)
			continue;
		json_object(out, NULL);
		json_text(out, "specs", hold->want.spec);
		json_texts(out, "with", hold->want.with.at, hold->want.with.count);
		json_texts(out, "without", hold->want.without.at, hold->want.without.count);
		json_bool(out, "no_recommends", hold->want.no_recommends);
		json_bool(out, "last", hold->last);
		json_end_object(out);
	}
	json_end_array(out);
}

/* The present holdings, less the caller's whose folded specs are in `dropped`. */
static struct holdings holdings_less(struct request *request, const struct map *dropped)
{
	const struct holdings *old = &request->snapshot->holdings;
	struct holdings kept = { .problems = old->problems };
	for (size_t i = 0; i < old->holds.count; i++) {
		const struct name spec = name_of(request->arena, old->holds.at[i].want.spec);
		if (old->owners.at[i] != request->call->caller ||
		    map_get(dropped, spec.key, spec.hash) == MAP_NONE)
			holdings_add(request->arena, &kept, old->holds.at[i], old->owners.at[i]);
	}
	return kept;
}

static uint32_t *slot_of(struct request *request, struct map *specs, const char *spec)
{
	const struct name name = name_of(request->arena, spec);
	return map_slot(request->arena, specs, name.key, name.hash);
}

static bool run_hold(struct request *request)
{
	struct arena *arena = request->arena;
	const text_list specs = param_texts(request, "specs");
	want_list wants = { 0 };
	if (param_given(request, "list") && !wants_of_list(request, &wants))
		return false;
	LIST_EACH (spec, &specs)
		LIST_ADD(arena, &wants,
		         (struct want){ *spec, param_texts(request, "with"),
		                        param_texts(request, "without"),
		                        param_flag(request, "no_recommends") });

	const uint64_t caller = request->call->caller;
	struct holdings holdings = holdings_less(request, &(struct map){ 0 });
	struct map places = { 0 };
	for (uint32_t i = 0; i < holdings.holds.count; i++)
		if (holdings.owners.at[i] == caller)
			*slot_of(request, &places, holdings.holds.at[i].want.spec) = i;
	const char *holder = arena_printf(arena, "process %ld", request->call->caller_pid);
	LIST_EACH (want, &wants) {
		const struct hold hold = { *want, param_flag(request, "last"), holder };
		uint32_t *place = slot_of(request, &places, want->spec);
		if (*place < holdings.holds.count) {
			holdings.holds.at[*place] = hold;
		} else {
			*place = (uint32_t)holdings.holds.count;
			holdings_add(arena, &holdings, hold, caller);
		}
	}
	describe_holds(request, &holdings);
	return change_holds(request, &holdings);
}

static const struct param hold_params[] = {
	{ "specs", PARAM_TEXTS, false },
	{ "list", PARAM_FILE, false },
	{ "with", PARAM_TEXTS, false },
	{ "without", PARAM_TEXTS, false },
	{ "no_recommends", PARAM_FLAG, false },
	{ "last", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_hold = { "hold", LANE_CHANGE, hold_params, run_hold };

/* A hold is released by its spec, or by the id of the pack that it got. */
static bool run_release(struct request *request)
{
	const text_list specs = param_texts(request, "specs");
	struct map dropped = { 0 };
	LIST_EACH (spec, &specs) {
		const struct name id = name_of(request->arena, *spec);
		const struct member *member = snapshot_member(request->snapshot, &id);
		*slot_of(request, &dropped, *spec) = 0;
		for (size_t i = 0; member && i < member->holds.count; i++)
			*slot_of(request, &dropped, member->holds.at[i].want.spec) = 0;
	}
	const struct holdings holdings = holdings_less(request, &dropped);
	describe_holds(request, &holdings);
	return change_holds(request, &holdings);
}

static const struct param release_params[] = { { "specs", PARAM_TEXTS, true }, { 0 } };
const struct method method_release = { "release", LANE_CHANGE, release_params, run_release };
