/* Advice on an Info that no load depends on, and so is not worth keeping in every record. */
#include "daemon/inspect/check/checker.h"

#include "daemon/index/info/spelling.h"

static void check_named_version(struct checker *checker, const struct pack *pack,
                                struct arena *scratch)
{
	const char *named = file_name_version(scratch, site_name(&pack->site));
	const struct info_value *given = info_find(&pack->info, "version");
	struct version version;
	if (named && given && version_parse(named, &version) &&
	    version_compare(&version, &pack->version) != 0)
		checker_warn(checker, pack, given->origin,
		             "the version is %s, but the pack's name says %s; make them agree",
		             pack->version_text, named);
}

/* Keys right inside a block that look like the ones it is known to have. */
static void check_block_keys(struct checker *checker, const struct pack *pack, const char *prefix,
                             const char *const *known)
{
	const struct info_run run = info_under(&pack->info, prefix);
	const size_t length = strlen(prefix);
	for (size_t i = 0; i < run.count; i++) {
		const char *key = run.at[i].key + length;
		for (const char *const *meant = known; *meant; meant++)
			if (strcmp(key, *meant) != 0 && looks_like(key, *meant))
				checker_warn(checker, pack, run.at[i].origin,
				             "the key '%s' has no effect; did you mean '%s'?", key,
				             *meant);
	}
}

static void check_block(struct checker *checker, const struct pack *pack,
                        const struct info_value *value, struct arena *scratch)
{
	static const char *const types[] = { "asset", "plugin" };
	const char *type = value->count == 1 ? value->items[0] : "";
	const size_t length = value->count == 1 ? info_block_name(value, type) : 0;
	if (!length)
		return;
	const char *name = arena_slice(scratch, value->key, length);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (strcmp(type, types[i]) != 0 && looks_like(type, types[i]))
			checker_warn(checker, pack, value->origin,
			             "a block of type '%s' has no effect; did you mean '%s'?", type,
			             types[i]);
		if (strcmp(type, "group") == 0 && strcmp(name, types[i]) == 0)
			checker_warn(checker, pack, value->origin,
			             "this block is only a group; give it a name, as in '%s NAME { "
			             "... }'",
			             name);
	}
	if (strcmp(type, "plugin") == 0)
		check_block_keys(checker, pack, arena_printf(scratch, "%s.", name),
		                 (const char *const[]){ "path", "classes", "preload", NULL });
	else if (strcmp(type, "asset") == 0 &&
	         !info_find(&pack->info, arena_printf(scratch, "%s.path", name)))
		check_block_keys(checker, pack, arena_printf(scratch, "%s.", name),
		                 (const char *const[]){ "path", NULL });
}

void check_metadata(struct checker *checker, const struct pack *pack, struct arena *scratch)
{
	check_named_version(checker, pack, scratch);
	for (size_t i = 0; i < pack->info.count; i++)
		check_block(checker, pack, &pack->info.values[i], scratch);
}
