#include "daemon/order/resolve/resolve.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/support/suggest.h"

/* Values, and how much of each key is the name of the asset that they belong to. */
struct metadata {
	struct info_run values;
	size_t skipped;
};

static bool asset_metadata(struct request *request, const struct name *name, struct metadata *found)
{
	const struct provided *provided = snapshot_provider(request->snapshot, name);
	const struct pack_run offering = catalog_offers(request->snapshot->catalog, name);
	const struct pack *pack = provided         ? provided->pack
	                          : offering.count ? offering.at[0]
	                                           : NULL;
	for (size_t i = 0; pack && i < pack->offers.count; i++) {
		const struct offer *offer = &pack->offers.at[i];
		if (offer->kind != NAME_ASSET || !name_same(&offer->name, name))
			continue;
		const char *prefix = asset_key(request->arena, &offer->name, "");
		*found = (struct metadata){ info_under(&pack->info, prefix), strlen(prefix) };
		return true;
	}
	return false;
}

static bool find_metadata(struct request *request, const struct name *name, struct metadata *found)
{
	const struct snapshot *snapshot = request->snapshot;
	if (asset_metadata(request, name, found))
		return true;
	const struct pack *pack =
		resolve_one(snapshot->catalog, &snapshot->order, name->text, &request->report);
	if (!pack)
		return false;
	*found = (struct metadata){ { pack->info.values, pack->info.count }, 0 };
	return !pack->invalid ||
	       report_fail(&request->report, PACK_ERROR_NOT_FOUND, "%s is invalid\n  %s",
	                   pack->id.text, invalid_text(request->arena, pack));
}

static bool refuse_key(struct request *request, const struct name *name, const char *key,
                       const struct metadata *metadata)
{
	struct suggestions near = { .key = name_of(request->arena, key).key };
	for (size_t i = 0; i < metadata->values.count; i++) {
		const char *known = metadata->values.at[i].key + metadata->skipped;
		suggestions_offer(&near, known, name_of(request->arena, known).key);
	}
	const char *meant = suggestions_text(request->arena, &near);
	return report_fail(
		&request->report, PACK_ERROR_NOT_FOUND, "%s has no key %s\n  %s", name->text, key,
		meant ? arena_printf(request->arena, "did you mean %s?", meant)
		      : arena_printf(request->arena, "try: packctl meta %s", name->text));
}

static bool run_meta(struct request *request)
{
	const struct name name = name_of(request->arena, param_text(request, "name"));
	const char *key = param_text(request, "key");
	struct buffer *out = request->result;
	struct metadata metadata;
	bool has_key = !key;
	if (!find_metadata(request, &name, &metadata))
		return false;
	json_array(out, "values");
	for (size_t i = 0; i < metadata.values.count; i++) {
		const struct info_value *value = &metadata.values.at[i];
		const char *own_key = value->key + metadata.skipped;
		if (key ? strcmp(own_key, key) != 0 : (value->flags & INFO_HIDDEN) != 0)
			continue;
		has_key = true;
		json_object(out, NULL);
		json_text(out, "key", own_key);
		if (value->flags & INFO_LIST)
			json_texts(out, "value", value->items, value->count);
		else
			json_text(out, "value", value->items[0]);
		json_end_object(out);
	}
	json_end_array(out);
	return has_key || refuse_key(request, &name, key, &metadata);
}

static const struct param params[] = {
	{ "name", PARAM_TEXT, true },
	{ "key", PARAM_TEXT, false },
	{ 0 },
};
const struct method method_meta = { "meta", LANE_LOOP, params, run_meta };
