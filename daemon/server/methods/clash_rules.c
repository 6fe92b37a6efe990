/* Which clashes between files do not matter. The clashes themselves are in the view. */
#include "daemon/server/methods/methods.h"

static bool run_clash_rules(struct request *request)
{
	struct buffer *out = request->result;
	const struct config *config = &request->snapshot->catalog->config;
	json_texts(out, "ignore", config->ignore.at, config->ignore.count);
	json_array(out, "packs");
	LIST_EACH (member, &request->snapshot->order.members) {
		const struct format *format = member->pack ? member->pack->site.format : NULL;
		if (!format || !format->shared_files)
			continue;
		json_object(out, NULL);
		json_text(out, "id", member->pack->id.text);
		json_array(out, "shared");
		for (const char *const *glob = format->shared_files; *glob; glob++)
			json_text(out, NULL, *glob);
		json_end_array(out);
		json_end_object(out);
	}
	json_end_array(out);
	return true;
}

const struct method method_clash_rules = { "clash_rules", LANE_QUERY, NULL, run_clash_rules };
