#include "daemon/server/methods/describe.h"

#include "daemon/inspect/lock/list_state.h"
#include "daemon/order/order.h"
#include "daemon/server/profiles.h"
#include "daemon/store/disk/receipts.h"

#include <nettle/base16.h>
#include <time.h>

static const char *pack_state(const struct snapshot *snapshot, const struct pack *pack)
{
	if (pack->invalid)
		return "invalid";
	if (snapshot_disabled_copy(snapshot, &pack->id) == pack)
		return "disabled";
	return snapshot_has_loaded(snapshot, pack) ? "loaded" : "available";
}

static void describe(struct buffer *out, const char *id, const char *version, const char *state,
                     const char *title, const char *path)
{
	json_text(out, "id", id);
	json_text(out, "version", version);
	json_text(out, "state", state);
	json_text(out, "title", title);
	json_text(out, "path", path);
}

void describe_pack(struct request *request, const struct pack *pack)
{
	describe(request->result, pack->id.text, pack->version_text,
	         pack_state(request->snapshot, pack), pack->title, pack->site.path);
}

void describe_missing(struct request *request, const struct member *member)
{
	describe(request->result, member->id.text, member->version, "missing", "", member->source);
}

void describe_changes(struct request *request, const step_list *steps)
{
	static const char *const signs[] = {
		[STEP_ADDED] = "+", [STEP_DROPPED] = "-", [STEP_MOVED] = "~"
	};
	struct buffer *out = request->result;
	json_array(out, "changes");
	LIST_EACH (step, steps) {
		json_object(out, NULL);
		json_text(out, "change", signs[step->kind]);
		json_text(out, "id", step->member->id.text);
		json_text(out, "version", member_version(step->member));
		json_end_object(out);
	}
	json_end_array(out);
}

bool describe_steps(struct request *request)
{
	struct buffer *out = request->result;
	const size_t start = out->length;
	buffer_check(out); /* truncating would hide an earlier failure */
	describe_changes(request, &request->change->steps);
	if (out->failed && request->change->after)
		buffer_truncate(out, start);
	return true;
}

void describe_hex(struct request *request, const char *bytes, size_t size)
{
	char *hex = NEW_ARRAY(request->arena, char, 2 * size + 1);
	base16_encode_update(hex, size, (const uint8_t *)bytes);
	json_text(request->result, "hex", hex);
}

const char *param_glob(struct request *request)
{
	const char *glob = param_text(request, "glob");
	return glob ? name_of(request->arena, glob).key : "*";
}

bool param_list_state(struct request *request, struct state *state)
{
	const struct situation fresh = situation_fresh(request->snapshot->catalog);
	struct list_file list;
	return param_list(request, "list", &list) &&
	       list_state(&fresh, &list, state, &request->report);
}

bool param_order(struct request *request, struct state *order)
{
	const text_list specs = param_texts(request, "specs");
	*order = request->snapshot->order;
	if (!param_given(request, "list"))
		return !specs.count ||
		       resolve_fresh(request->snapshot->catalog, &specs, order, &request->report);
	if (specs.count)
		return report_fail(
			&request->report, PACK_ERROR_USAGE,
			"order takes specs or a list, not both\n  try: add the specs to the list");
	return param_list_state(request, order);
}

void describe_time(struct request *request, uint64_t seconds)
{
	const time_t moment = (time_t)seconds;
	struct tm parts;
	char text[40] = "";
	if (!gmtime_r(&moment, &parts) || !strftime(text, sizeof text, "%FT%TZ", &parts))
		text[0] = '\0';
	json_text(request->result, "time", text);
}

void mark_committed(struct request *request)
{
	request->committed = !param_flag(request, "dry_run");
}

struct store store_of(const struct request *request)
{
	const char *home = profiles_home(request->arena, request->workspace);
	return (struct store){ request->snapshot, request->workspace->state_folder,
		               arena_path(request->arena, home, RECEIPTS_FOLDER) };
}
