#include "daemon/inspect/search.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static bool run_list(struct request *request)
{
	const struct search_request search = { param_glob(request), param_text(request, "tag"),
		                               param_flag(request, "loaded") };
	const struct search_result found =
		search_packs(request->snapshot, &search, &request->report);
	request->gives_order = search.only_loaded;
	json_array(request->result, "packs");
	LIST_EACH (hit, &found.hits) {
		json_object(request->result, NULL);
		if (hit->pack)
			describe_pack(request, hit->pack);
		else
			describe_missing(request, hit->missing);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	json_integer(request->result, "invalid", (int64_t)found.invalid);
	return true;
}

static const struct param list_params[] = {
	{ "glob", PARAM_TEXT, false },
	{ "loaded", PARAM_FLAG, false },
	{ "tag", PARAM_TEXT, false },
	{ 0 },
};
const struct method method_list = { "list", LANE_QUERY, list_params, run_list };
