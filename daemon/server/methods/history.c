#include "daemon/engine/history.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static bool run_history(struct request *request)
{
	struct buffer *out = request->result;
	history_list history;
	if (!history_read(request->workspace->state_folder, &history, &request->report))
		return false;
	json_array(out, "history");
	LIST_EACH (entry, &history) {
		json_object(out, NULL);
		json_integer(out, "number", (int64_t)entry->number);
		describe_time(request, entry->time);
		json_text(out, "command", entry->command);
		json_integer(out, "added", (int64_t)entry->added);
		json_integer(out, "dropped", (int64_t)entry->dropped);
		json_integer(out, "moved", (int64_t)entry->moved);
		json_end_object(out);
	}
	json_end_array(out);
	return true;
}

const struct method method_history = { "history", LANE_QUERY, NULL, run_history };
