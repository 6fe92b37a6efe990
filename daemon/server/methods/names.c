/* The names under /packs: who provides one, and which there are. */
#include "daemon/inspect/names.h"
#include "daemon/inspect/metadata.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static void add_providers(struct request *request, const struct name *name,
                          const struct provided *active)
{
	const provided_list providers = name_providers(request->arena, request->snapshot, name);
	struct buffer *out = request->result;
	json_array(out, "providers");
	LIST_EACH (provider, &providers) {
		json_object(out, NULL);
		json_text(out, "id", provider->pack->id.text);
		json_text(out, "version", provider->pack->version_text);
		json_text(out, "state",
		          active && active->pack == provider->pack ? "active"
		          : provider->member != MAP_NONE           ? "overridden"
		                                                   : "available");
		json_end_object(out);
	}
	json_end_array(out);
	json_bool(out, "ok", providers.count > 0);
	if (!providers.count)
		report_notice(&request->report, "%s",
		              why_unprovided(request->arena, request->snapshot,
		                             request->is_bisecting, name));
}

static bool run_provides(struct request *request)
{
	const struct name name = name_of(request->arena, param_text(request, "name"));
	const struct provided *provided = snapshot_provider(request->snapshot, &name);
	const bool all = param_flag(request, "all");
	if (!provided && !all)
		return report_fail(&request->report, PACK_ERROR_NOT_FOUND, "%s",
		                   why_unprovided(request->arena, request->snapshot,
		                                  request->is_bisecting, &name));
	json_text(request->result, "name", provided ? provided->name->text : name.text);
	json_text(request->result, "id", provided ? provided->pack->id.text : NULL);
	if (all)
		add_providers(request, &name, provided);
	return true;
}

static const struct param provides_params[] = {
	{ "name", PARAM_TEXT, true },
	{ "all", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_provides = { "provides", LANE_LOOP, provides_params, run_provides };

static void begin_name(struct buffer *out, const struct provided *provided)
{
	json_object(out, NULL);
	json_text(out, "name", provided->name->text);
	json_text(out, "id", provided->pack->id.text);
}

static bool run_links(struct request *request)
{
	static const char *const kinds[] = {
		[NAME_ID] = "id", [NAME_ALIAS] = "alias", [NAME_ASSET] = "asset"
	};
	const provided_list names = names_matching(request->arena, request->snapshot,
	                                           param_glob(request), param_flag(request, "all"));
	json_array(request->result, "links");
	LIST_EACH (provided, &names) {
		begin_name(request->result, provided);
		json_text(request->result, "kind", kinds[provided->kind]);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param links_params[] = {
	{ "glob", PARAM_TEXT, false },
	{ "all", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_links = { "links", LANE_QUERY, links_params, run_links };

static bool run_assets(struct request *request)
{
	const provided_list names =
		assets_matching(request->arena, request->snapshot, param_glob(request));
	json_array(request->result, "assets");
	LIST_EACH (provided, &names) {
		begin_name(request->result, provided);
		json_text(request->result, "path", asset_path(request->arena, provided));
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param assets_params[] = { { "glob", PARAM_TEXT, false }, { 0 } };
const struct method method_assets = { "assets", LANE_QUERY, assets_params, run_assets };
