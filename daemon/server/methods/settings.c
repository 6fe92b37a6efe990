/* The settings of packd.conf that clients act on. */
#include "daemon/server/methods/methods.h"

static bool run_settings(struct request *request)
{
	const struct config *config = &request->snapshot->catalog->config;
	json_text(request->result, "config", config->path);
	json_texts(request->result, "ignore", config->ignore.at, config->ignore.count);
	return true;
}

const struct method method_settings = { "settings", LANE_ORDER, NULL, run_settings };
