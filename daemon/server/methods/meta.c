#include "daemon/inspect/metadata.h"
#include "daemon/server/methods/methods.h"

static bool run_meta(struct request *request)
{
	struct buffer *out = request->result;
	struct metadata metadata;
	if (!metadata_find(request->snapshot, param_text(request, "name"),
	                   param_text(request, "key"), &metadata, &request->report))
		return false;
	json_array(out, "values");
	LIST_EACH (each, &metadata.values) {
		const struct info_value *value = *each;
		json_object(out, NULL);
		json_text(out, "key", value->key + metadata.skipped);
		if (value->flags & INFO_LIST)
			json_texts(out, "value", value->items, value->count);
		else
			json_text(out, "value", value->items[0]);
		json_end_object(out);
	}
	json_end_array(out);
	return true;
}

static const struct param params[] = {
	{ "name", PARAM_TEXT, true },
	{ "key", PARAM_TEXT, false },
	{ 0 },
};
const struct method method_meta = { "meta", LANE_LOOP, params, run_meta };
