#include "daemon/inspect/info_files.h"
#include "daemon/order/order.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static bool run_info_files(struct request *request)
{
	const struct snapshot *snapshot = request->snapshot;
	const struct pack *pack = resolve_one(snapshot->catalog, &snapshot->order,
	                                      param_text(request, "spec"), &request->report);
	info_file_list files = { 0 };
	if (!pack || !info_files_read(pack, &files, &request->report))
		return false;
	describe_pack(request, pack);
	json_array(request->result, "files");
	LIST_EACH (file, &files) {
		json_object(request->result, NULL);
		json_text(request->result, "path", file->path);
		describe_hex(request, file->bytes->data, file->bytes->length);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param params[] = { { "spec", PARAM_TEXT, true }, { 0 } };
const struct method method_info_files = { "info_files", LANE_JOB, params, run_info_files };
