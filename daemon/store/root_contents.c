#include "daemon/store/root_contents.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/index/catalog/scan_path.h"
#include "daemon/index/formats/formats.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"

#include <string.h>

const struct pack *root_pack_at(const struct root_contents *contents, const char *path)
{
	struct report report = { .arena = arena_child(contents->arena) };
	pack_array packs = { 0 };
	const struct pack *pack =
		scan_mod(path, NULL, contents->catalog->config.formats, &packs, report.arena) ||
				scan_pack(path, path_name(path), &packs, &report)
			? arena_own_pack(contents->arena, pack_retain(packs.at[0]))
			: NULL;
	arena_free(report.arena);
	return pack;
}

bool root_has_mod_at(const struct root_contents *contents, const char *path)
{
	struct arena *arena = arena_child(contents->arena);
	const bool found =
		scan_mod(path, NULL, contents->catalog->config.formats, &(pack_array){ 0 }, arena);
	arena_free(arena);
	return found;
}

static void add_unknown(const struct root_contents *contents, const char *folder, pack_array *packs)
{
	struct arena *arena = contents->arena;
	const entry_list entries = folder_entries(arena, folder);
	LIST_EACH (entry, &entries) {
		const char *path = arena_path(arena, folder, entry->name);
		const char *relative = path + strlen(contents->root);
		const bool is_named_as_pack =
			is_pack_name(entry->name, entry->length) ||
			(entry->type == ENTRY_FILE &&
		         format_of_file(contents->catalog->config.formats, entry->name));
		if (!is_named_as_pack || map_has(&contents->known, path) ||
		    config_excludes(&contents->catalog->config, arena,
		                    relative + (*relative == '/')))
			continue;
		const struct pack *pack = root_pack_at(contents, path);
		if (pack)
			LIST_ADD(arena, packs, pack);
	}
}

struct root_contents root_contents_read(struct arena *arena, const struct catalog *catalog,
                                        const char *root)
{
	struct root_contents contents = { .arena = arena, .catalog = catalog, .root = root };
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack_site *site = &catalog->packs.at[i]->site;
		if (!site->depth && catalog->config.roots.at[site->root] == root)
			map_add(arena, &contents.known, site->path);
	}
	add_unknown(&contents, root, &contents.recent);
	return contents;
}

/* The copies of `id` that are nested in no other pack. */
static pack_array root_copies(const struct root_contents *contents, const struct name *id)
{
	struct arena *arena = contents->arena;
	pack_array found = { 0 }, copies = { 0 };
	const struct pack_run listed = catalog_copies(contents->catalog, id);
	for (size_t i = 0; i < listed.count; i++)
		if (map_has(&contents->known, listed.at[i]->site.path))
			LIST_ADD(arena, &found, root_pack_at(contents, listed.at[i]->site.path));
	LIST_EACH (pack, &contents->recent)
		if (name_same(&(*pack)->id, id))
			LIST_ADD(arena, &found, *pack);
	/* An install puts a pack there if another id has its file name. */
	const char *folder = root_path_of(contents, contents->root, id->key);
	if (!is_pack_name(id->key, strlen(id->key)) && !root_has_mod_at(contents, folder))
		add_unknown(contents, folder, &found);
	LIST_EACH (pack, &found)
		if (*pack && name_same(&(*pack)->id, id))
			LIST_ADD(arena, &copies, *pack);
	return copies;
}

bool root_displace_copies(const struct root_contents *contents, const struct pack *pack,
                          const char *path, struct moves *moves, struct root_change *change)
{
	struct arena *arena = contents->arena;
	const pack_array copies = root_copies(contents, &pack->id);
	const char *suffix = mod_suffix(pack, path, arena);
	struct stat status;
	const bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
	LIST_EACH (copy, &copies) {
		const char *other = (*copy)->site.path,
			   *its_suffix = mod_suffix(*copy, other, arena);
		if ((*suffix && *its_suffix && strcmp(suffix, its_suffix) != 0) ||
		    (*copy)->invalid || version_compare(&(*copy)->version, &pack->version) != 0 ||
		    strcmp(other, contents->root) == 0 || (is_link && is_same_file(other, path)))
			continue;
		if (map_add(arena, &change->removed, other) &&
		    !moves_displace(moves, contents->root, other))
			return false;
	}
	return true;
}

const char *root_path_of(const struct root_contents *contents, const char *folder, const char *name)
{
	struct arena *arena = contents->arena;
	const char *path = arena_path(arena, folder, name), *spelling = name;
	struct stat status;
	if (map_has(&contents->known, path) || lstat(path, &status) != 0)
		return path;
	const char *key = name_of(arena, name).key;
	const entry_list entries = folder_entries(arena, folder);
	LIST_EACH (entry, &entries) {
		if (strcmp(entry->name, name) == 0)
			return path;
		if (strcmp(name_of(arena, entry->name).key, key) == 0)
			spelling = entry->name;
	}
	return arena_path(arena, folder, spelling);
}
