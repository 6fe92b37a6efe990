/* path: the link folder, or a real path in it. */
#include "daemon/publish/links/real_path.h"
#include "daemon/server/methods/methods.h"

static bool run_path(struct request *request)
{
	struct link_folder *links = request->change->links;
	const char *name = param_text(request, "name");
	const bool dry_run = param_flag(request, "dry_run");
	if (param_flag(request, "off") && name)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "--off ends the whole link folder, and takes no name\n"
		                   "  try: packctl path --off");
	if (param_flag(request, "off"))
		return dry_run || links_stop(links, request->snapshot, &request->report);
	const char *path = links_real_path(links, request->snapshot, request->is_bisecting, name,
	                                   dry_run, &request->report);
	if (!path)
		return false;
	json_text(request->result, "path", path);
	return true;
}

static const struct param params[] = {
	{ "name", PARAM_TEXT, false },
	{ "off", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_path = { "path", LANE_CHANGE, params, run_path };
