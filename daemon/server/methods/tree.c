#include "daemon/inspect/nesting.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static bool run_tree(struct request *request)
{
	const nested_pack_list rows =
		packs_as_tree(request->arena, request->snapshot->catalog, param_glob(request));
	json_array(request->result, "packs");
	LIST_EACH (row, &rows) {
		json_object(request->result, NULL);
		describe_pack(request, row->pack);
		json_integer(request->result, "depth", row->depth);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param params[] = { { "glob", PARAM_TEXT, false }, { 0 } };
const struct method method_tree = { "tree", LANE_QUERY, params, run_tree };
