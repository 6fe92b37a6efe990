#include "daemon/store/repository/describe.h"

#include "daemon/index/catalog/catalog.h"
#include "daemon/inspect/lock/contents.h"
#include "daemon/store/archive/folder_zip.h"
#include "daemon/store/repository/payload.h"

#include <string.h>

bool pack_has_plugin(const struct pack *pack)
{
	for (size_t i = 0; i < pack->info.count; i++)
		if (info_block_name(&pack->info.values[i], "plugin"))
			return true;
	return false;
}

entry_array entries_describe(struct arena *arena, pack_array *packs, const struct index_file *file)
{
	entry_array entries = { 0 };
	*packs = packs_by_path(arena, packs);
	const size_t outer_length = strlen(packs->at[0]->site.path);
	LIST_EACH (each, packs) {
		const struct pack *pack = pack_unpatched(*each);
		struct index_entry entry = { pack->id.text,
			                     pack->version_text,
			                     NO_HASH,
			                     *file,
			                     .inside = entries.count
			                                       ? pack->site.path + outer_length + 1
			                                       : "",
			                     .has_plugin = pack_has_plugin(pack),
			                     .title = pack->title,
			                     .tags = pack->tags };
		LIST_EACH (offer, &pack->offers)
			LIST_ADD(arena, offer->kind == NAME_ALIAS ? &entry.aliases : &entry.assets,
			         offer->name.text);
		LIST_EACH (rule, &pack->rules)
			LIST_ADD(arena, &entry.rules[rule->kind], rule->spec.text);
		LIST_ADD(arena, &entries, entry);
	}
	return entries;
}

bool entries_read(const struct staged *opened, const struct index_file *file, entry_array *entries,
                  struct report *report)
{
	struct arena *arena = report->arena;
	pack_array packs = { 0 };
	if (!payload_scan(file, opened, &packs, report))
		return false;
	LIST_EACH (pack, &packs)
		if ((*pack)->invalid)
			return report_fail(report, PACK_ERROR_REFUSED, "%s is invalid: %s",
			                   file->name,
			                   problem_text(arena,
			                                arena_printf(arena, "%s%s", file->name,
			                                             (*pack)->site.path +
			                                                     strlen(opened->path)),
			                                (*pack)->invalid));
	*entries = entries_describe(arena, &packs, file);
	if (packs.at[0]->site.format && packs.at[0]->site.format->shape == SHAPE_FILE) {
		/* It holds itself, under a name that the staged file does not have yet. */
		const char *line = arena_printf(arena, "%s  %s", file->bytes.hash,
		                                name_of(arena, file->name).key);
		entries->at[0].contents = digest_of(arena, line, strlen(line) + 1);
		return true;
	}
	struct pack_walk walk = pack_walk_start(report, "hashing", packs.count);
	for (size_t i = 0; i < packs.count; i++)
		if (!(entries->at[i].contents = contents_hash(&walk, packs.at[i])))
			return pack_walk_fail(&walk);
	return true;
}

typedef LIST(struct info_value) value_list;

static void add_text(struct arena *arena, value_list *values, const char *key, const char *text)
{
	LIST_ADD(arena, values,
	         (struct info_value){ key, arena_copy(arena, &text, 1, sizeof text), .count = 1,
	                              .origin = { "Info", 0 } });
}

static void add_list(struct arena *arena, value_list *values, const char *key,
                     const text_list *items)
{
	if (items->count)
		LIST_ADD(arena, values,
		         (struct info_value){ key, items->at, .count = (uint32_t)items->count,
		                              .flags = INFO_LIST, .origin = { "Info", 0 } });
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct info_value *)a)->key, ((const struct info_value *)b)->key);
}

static struct info info_of(struct arena *arena, const struct index_entry *entry)
{
	value_list values = { 0 };
	add_text(arena, &values, "ID", entry->id);
	add_text(arena, &values, "version", entry->version);
	add_text(arena, &values, "title", entry->title);
	add_list(arena, &values, "alias", &entry->aliases);
	for (unsigned kind = 0; kind < RULE_KINDS; kind++)
		add_list(arena, &values, rule_key((enum rule_kind)kind), &entry->rules[kind]);
	LIST_EACH (asset, &entry->assets)
		if (strchr(*asset, '.'))
			add_text(arena, &values,
			         arena_printf(arena, "%s.__type__", strchr(*asset, '.') + 1),
			         "asset");
	LIST_SORT(&values, compare_keys);
	return (struct info){ "Info", values.at, .count = values.count };
}

/* Lines are in the order of their paths, so the packs around one come before it. */
static const struct pack *parent_of(struct arena *scratch, const struct map *paths,
                                    const pack_array *earlier, const char *path)
{
	char *above = arena_text(scratch, path);
	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';
		if (map_has(paths, above))
			return earlier->at[map_find(paths, above)];
	}
	return NULL;
}

pack_array entries_records(struct arena *arena, struct arena *scratch, const entry_array *entries,
                           const char *path, unsigned root)
{
	pack_array packs = { 0 };
	struct map paths = { 0 };
	LIST_EACH (entry, entries) {
		struct pack_site site = { *entry->inside ? arena_path(scratch, path, entry->inside)
			                                 : path,
			                  .disk_length = strlen(path), .root = root,
			                  .archived = true };
		const struct pack *parent =
			packs.count ? parent_of(scratch, &paths, &packs, site.path) : NULL;
		if (parent) {
			site.parent_length = strlen(parent->site.path);
			site.depth = parent->site.depth + 1;
		}
		const struct info info = info_of(scratch, entry);
		*map_at(scratch, &paths, site.path) = (uint32_t)packs.count;
		LIST_ADD(arena, &packs, arena_own_pack(arena, pack_create(scratch, &site, &info)));
	}
	return packs;
}
