#include "daemon/inspect/metadata.h"

#include "daemon/order/order.h"
#include "daemon/support/suggest.h"

/* The flat key under which a pack has `key` of the asset "asset.NAME": "NAME.key". */
static const char *asset_key(struct arena *arena, const struct name *asset, const char *key)
{
	return arena_printf(arena, "%s.%s", asset->text + strlen("asset."), key);
}

const char *asset_path(struct arena *arena, const struct provided *asset)
{
	const struct info_value *path =
		info_find(&asset->pack->info, asset_key(arena, asset->name, "path"));
	if (!path || !path->count)
		return "";
	const char *from = path->origin.file, *written = path->items[0];
	const char *resolved = strchr(from, '/') ? info_path(arena, from, written) : NULL;
	return resolved ? resolved : written;
}

/* The pack that has `name`. If that is an asset's, *prefix gets the start of its keys. */
static const struct pack *find_owner(const struct snapshot *snapshot, const struct name *name,
                                     const char **prefix, struct report *report)
{
	const struct provided *provided = snapshot_provider(snapshot, name);
	const struct pack_run offering = catalog_offers(snapshot->catalog, name);
	const struct pack *pack = provided         ? provided->pack
	                          : offering.count ? offering.at[0]
	                                           : NULL;
	for (size_t i = 0; pack && i < pack->offers.count; i++) {
		const struct offer *offer = &pack->offers.at[i];
		if (offer->kind == NAME_ASSET && name_same(&offer->name, name)) {
			*prefix = asset_key(report->arena, &offer->name, "");
			return pack;
		}
	}
	pack = resolve_one(snapshot->catalog, &snapshot->order, name->text, report);
	if (!pack || !pack->invalid)
		return pack;
	report_format(report, PACK_ERROR_NOT_FOUND, "%s is invalid\n  %s", pack->id.text,
	              invalid_text(report->arena, pack));
	return NULL;
}

static bool refuse_key(const char *name, const char *key, struct info_run values, size_t skipped,
                       struct report *report)
{
	struct arena *arena = report->arena;
	struct suggestions near = { .key = name_of(arena, key).key };
	for (size_t i = 0; i < values.count; i++) {
		const char *known = values.at[i].key + skipped;
		suggestions_offer(&near, known, name_of(arena, known).key);
	}
	const char *meant = suggestions_text(arena, &near);
	return report_fail(
		report, PACK_ERROR_NOT_FOUND, "%s has no key %s\n  %s", name, key,
		meant ? arena_printf(arena, "did you mean %s?", meant)
		      : arena_printf(arena, "try: packctl meta %s", shell_word(arena, name)));
}

bool metadata_find(const struct snapshot *snapshot, const char *name, const char *key,
                   struct metadata *found, struct report *report)
{
	const struct name owner = name_of(report->arena, name);
	const char *prefix = "";
	const struct pack *pack = find_owner(snapshot, &owner, &prefix, report);
	if (!pack)
		return false;
	const struct info_run values = info_under(&pack->info, prefix);
	*found = (struct metadata){ .skipped = strlen(prefix) };
	for (size_t i = 0; i < values.count; i++)
		if (key ? strcmp(values.at[i].key + found->skipped, key) == 0
		        : !(values.at[i].flags & INFO_HIDDEN))
			LIST_ADD(report->arena, &found->values, &values.at[i]);
	return !key || found->values.count || refuse_key(name, key, values, found->skipped, report);
}
