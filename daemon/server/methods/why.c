#include "daemon/order/explain/why.h"
#include "daemon/inspect/names.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/state/index.h"
#include "daemon/server/methods/methods.h"

static void add_chain(struct buffer *out, struct buffer *text, const why_chain *chain)
{
	json_array(out, NULL);
	LIST_EACH (step, chain) {
		json_object(out, NULL);
		json_text(out, "id", step->member->id.text);
		json_text(out, "version", member_version(step->member));
		json_text(out, "reason", step->reason);
		if (step->omitted) {
			json_integer(out, "omitted", (int64_t)step->omitted);
			buffer_printf(text, "    ... %zu more ...\n", step->omitted);
		}
		json_end_object(out);
		buffer_printf(text, "%s%s\n", step == chain->at ? "  " : "    ", step->reason);
	}
	json_end_array(out);
}

static bool run_why(struct request *request)
{
	const struct snapshot *snapshot = request->snapshot;
	struct arena *arena = request->arena;
	const char *id = param_text(request, "id");
	struct spec spec;
	if (!spec_read(snapshot->catalog, id, &spec, &request->report))
		return false;
	const struct state_index index = index_state(arena, snapshot->catalog, &snapshot->mod_list);
	const uint32_t place = index_meant(&index, &spec);
	if (place == MAP_NONE)
		return resolve_one(snapshot->catalog, &snapshot->order, id, &request->report) &&
		       report_fail(&request->report, PACK_ERROR_NOT_FOUND, "%s is not loaded%s", id,
		                   advise_absent(arena, snapshot, request->is_bisecting, id));
	const struct member *member = &snapshot->mod_list.members.at[place];
	const struct why why = state_why(arena, &snapshot->mod_list, place);
	struct buffer *out = request->result, *text = arena_buffer(arena);
	buffer_printf(text, "%s %s, because\n", member_label(arena, member),
	              member->pack       ? "is loaded"
	              : member->disabled ? "is disabled, but keeps its place"
	                                 : "is missing, but keeps its place");
	json_text(out, "id", member->id.text);
	json_array(out, "chains");
	LIST_EACH (chain, &why.chains)
		add_chain(out, text, chain);
	json_end_array(out);
	if (why.more) {
		json_integer(out, "more", (int64_t)why.more);
		buffer_printf(text, "  and %zu more chains\n", why.more);
	}
	if (member->pack && member->pack->patch_notes.count) {
		const text_list *notes = &member->pack->patch_notes;
		json_texts(out, "patches", notes->at, notes->count);
		buffer_printf(text, "  packd.conf changes its rules\n    %s\n",
		              texts_join(arena, notes, "\n    ", MOST_NAMED));
	}
	json_text(out, "text", buffer_text(text));
	return true;
}

static const struct param why_params[] = { { "id", PARAM_TEXT, true }, { 0 } };

const struct method method_why = { "why", LANE_QUERY, why_params, run_why };
