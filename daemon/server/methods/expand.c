#include "daemon/inspect/short_ids.h"
#include "daemon/server/methods/methods.h"

static enum id_scope scope_of(const struct request *request)
{
	if (param_given(request, "among"))
		return SCOPE_GIVEN;
	if (param_flag(request, "disabled"))
		return SCOPE_DISABLED;
	return param_flag(request, "loaded") ? SCOPE_LOADED : SCOPE_ANY;
}

static bool run_expand(struct request *request)
{
	struct buffer *out = request->result;
	struct id_search search = { .arena = request->arena,
		                    .snapshot = request->snapshot,
		                    .scope = scope_of(request),
		                    .given = param_texts(request, "among") };
	const text_list specs = param_texts(request, "specs");
	json_array(out, "specs");
	LIST_EACH (spec, &specs)
		json_text(out, NULL, short_ids_expand(&search, *spec));
	json_end_array(out);
	json_array(out, "words");
	LIST_EACH (found, &search.found) {
		json_object(out, NULL);
		json_text(out, "word", found->word);
		json_texts(out, "ids", found->ids.at, found->ids.count);
		json_end_object(out);
	}
	json_end_array(out);
	return true;
}

static const struct param params[] = {
	{ "specs", PARAM_TEXTS, true },
	{ "loaded", PARAM_FLAG, false },
	{ "disabled", PARAM_FLAG, false },
	{ "among", PARAM_TEXTS, false },
	{ 0 },
};

const struct method method_expand = { "expand", LANE_QUERY, params, run_expand };
