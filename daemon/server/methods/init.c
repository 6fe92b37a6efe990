#include "daemon/server/methods/methods.h"
#include "daemon/store/store.h"

static bool run_init(struct request *request)
{
	const struct init_request init = { param_text(request, "folder"),
		                           param_texts(request, "roots"),
		                           param_texts(request, "formats"),
		                           param_text(request, "links") };
	const char *text;
	text_list roots;
	if (!store_init(&init, &text, &roots, &request->report))
		return false;
	json_text(request->result, "text", text);
	json_texts(request->result, "roots", roots.at, roots.count);
	return true;
}

static const struct param params[] = {
	{ "formats", PARAM_TEXTS, false },
	{ "roots", PARAM_TEXTS, false },
	{ "links", PARAM_TEXT, false },
	{ "folder", PARAM_TEXT, false },
	{ 0 },
};

const struct method method_init = { "init", LANE_JOB, params, run_init };
