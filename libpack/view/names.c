/* The names under /packs, and their metadata. */
#include "libpack/common/glob.h"
#include "libpack/common/hash.h"
#include "libpack/view/matches.h"
#include "libpack/view/path.h"
#include "libpack/view/view.h"

bool provider_at(const pack_view *view, uint32_t slot, struct provider *provider)
{
	const struct view_link *link = &view->links[slot];
	if (!link->rank || link->rank > view->loaded_count)
		return false;
	provider->number = loaded_at(view, link->rank - 1);
	provider->part = part_of(view, provider->number);
	provider->name = PART_ITEM(view, provider->part, provider->part->names, link->name,
	                           struct view_name);
	return provider->name != NULL;
}

bool provider_find(const pack_view *view, const char *name, size_t length,
                   struct provider *provider)
{
	struct path_key key;
	key_start(&key);
	key_add(&key, name, length);
	const uint32_t hash = hash_bytes(key.text, key.length), count = view->link_count;
	uint32_t at = view_first_slot(hash, count);
	bool found = false;
	for (uint32_t left = count; !found && left && view->links[at].rank; left--) {
		found = view->links[at].hash == hash && provider_at(view, at, provider) &&
		        strcmp(part_text(view, provider->part, provider->name->key), key.text) == 0;
		at = view_next_slot(at, count);
	}
	key_free(&key);
	return found;
}

static bool find_named(const pack_view *view, const char *name, struct provider *provider)
{
	return name && provider_find(view, name, strlen(name), provider);
}

const char *pack_provider(const pack_view *view, const char *name)
{
	struct provider provider;
	return find_named(view, name, &provider) ? part_id(view, provider.number) : NULL;
}

uint64_t pack_revision(const pack_view *view, const char *name)
{
	struct provider provider;
	return find_named(view, name, &provider) ? provider.part->revision : 0;
}

bool pack_names(const pack_view *view, const char *glob, pack_name_fn *visit, void *context,
                pack_error *error)
{
	struct path_key pattern;
	key_start(&pattern);
	key_add(&pattern, glob ? glob : "*", glob ? strlen(glob) : 1);
	struct match_list matches = { 0 };
	for (uint32_t slot = 0; slot < view->link_count; slot++) {
		struct provider provider;
		if (!provider_at(view, slot, &provider))
			continue;
		const char *key = part_text(view, provider.part, provider.name->key);
		const char *text = part_text(view, provider.part, provider.name->text);
		if (glob_match(pattern.text, key))
			matches_add(&matches, (struct view_match){ .key = key,
			                                           .length = strlen(key),
			                                           .text = text,
			                                           .pack = provider.number });
	}
	const bool ok = (!pattern.failed || error_memory(error)) && matches_sort(&matches, error);
	for (size_t i = 0; ok && i < matches.count; i++)
		if (!visit(context, matches.at[i].text, part_id(view, matches.at[i].pack)))
			break;
	matches_free(&matches);
	key_free(&pattern);
	return ok;
}

static const struct view_value *value_at(const pack_view *view, const struct provider *provider,
                                         size_t index)
{
	if (index >= provider->name->value_count)
		return NULL;
	return PART_ITEM(view, provider->part, provider->part->values,
	                 provider->name->first_value + index, struct view_value);
}

/* An asset's keys go without its name. */
static const char *value_key(const pack_view *view, const struct provider *provider,
                             const struct view_value *value)
{
	const char *key = part_text(view, provider->part, value->key);
	return key + strnlen(key, provider->name->prefix_length);
}

static const struct view_value *find_value(const pack_view *view, const char *name, const char *key,
                                           struct provider *provider)
{
	if (!key || !find_named(view, name, provider))
		return NULL;
	size_t low = 0, high = provider->name->value_count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct view_value *value = value_at(view, provider, middle);
		const int order = value ? strcmp(value_key(view, provider, value), key) : 0;
		if (order == 0)
			return value;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

const char *pack_meta(const pack_view *view, const char *name, const char *key, size_t index)
{
	struct provider provider;
	const struct view_value *value = find_value(view, name, key, &provider);
	return value ? part_listed_text(view, provider.part, value->items, index) : NULL;
}

const pack_entry *pack_meta_file(const pack_view *view, const char *name, const char *key)
{
	struct provider provider;
	const struct view_value *value = find_value(view, name, key, &provider);
	const char *path = value ? part_listed_text(view, provider.part, value->items, 0) : NULL;
	return path ? lookup_from(view, provider.number,
	                          part_text(view, provider.part, value->file), path)
	            : NULL;
}

const char *pack_meta_key(const pack_view *view, const char *name, size_t index)
{
	struct provider provider;
	const struct view_value *value =
		find_named(view, name, &provider) ? value_at(view, &provider, index) : NULL;
	return value ? value_key(view, &provider, value) : NULL;
}

bool pack_meta_is_script(const pack_view *view, const char *name, const char *key)
{
	struct provider provider;
	const struct view_value *value = find_value(view, name, key, &provider);
	return value && value->is_script;
}
