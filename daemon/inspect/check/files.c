/* Archived files that cannot be read, and paths in an Info that lead nowhere. */
#include "daemon/inspect/check/checker.h"

#include "libpack/common/unicode.h"

enum target { TARGET_FILE = 1 << 0, TARGET_FOLDER = 1 << 1 };

/* Why `text`, as written in the file `from`, leads to none of `targets`; NULL if it does. */
static const char *path_fault(struct pack_walk *walk, const char *from, const char *text,
                              unsigned targets)
{
	struct arena *scratch = walk->step.arena;
	const char *path = info_path(scratch, from, text);
	if (!path)
		return "leaves the pack";
	const char *key = name_of(scratch, path).key;
	const bool is_file = listing_find(&walk->listing, key) != NULL;
	const bool is_folder =
		!*key || listing_first_under(&walk->listing, arena_printf(scratch, "%s/", key),
	                                     strlen(key) + 1);
	if ((is_file && targets & TARGET_FILE) || (is_folder && targets & TARGET_FOLDER))
		return NULL;
	if (is_file || is_folder)
		return is_file ? "is a file, not a folder" : "is a folder, not a file";
	return targets == TARGET_FOLDER ? "does not exist in the pack, or has no files"
	                                : "does not exist in the pack";
}

static void check_import_paths(struct checker *checker, struct pack_walk *walk)
{
	const struct pack *pack = walk->listing.pack;
	const struct info_value *value = info_find(&pack->info, "importPath");
	for (size_t i = 0; value && i < pack->import_paths.count; i++) {
		const char *text = pack->import_paths.at[i];
		const char *fault = *text == '/' ? NULL : path_fault(walk, "", text, TARGET_FOLDER);
		if (fault)
			checker_warn(checker, pack, info_item_origin(value, i),
			             "importPath '%s' %s", text, fault);
	}
}

static void check_block_path(struct checker *checker, struct pack_walk *walk,
                             const struct info_value *block, const char *type, unsigned targets)
{
	const struct pack *pack = walk->listing.pack;
	const size_t length = info_block_name(block, type);
	if (!length)
		return;
	const char *name = arena_slice(walk->step.arena, block->key, length);
	const struct info_value *value =
		info_find(&pack->info, arena_printf(walk->step.arena, "%s.path", name));
	if (!value && targets == TARGET_FILE)
		checker_warn(checker, pack, block->origin, "%s %s has no 'path'; name its binary",
		             type, name);
	for (size_t i = 0; value && !(value->flags & INFO_SCRIPT) && i < value->count; i++) {
		const char *text = value->items[i];
		/* Only a load order can tell what is in other packs. */
		if (strncmp(text, "/packs/", strlen("/packs/")) == 0)
			continue;
		const char *fault = path_fault(walk, value->origin.file, text, targets);
		if (fault)
			checker_warn(checker, pack, info_item_origin(value, i),
			             "the path '%s' of %s %s %s", text, type, name, fault);
	}
}

const struct listed_file *find_init_script(const struct listing *listing)
{
	const struct listed_file *script = listing_find(listing, "__init__.ds");
	return script ? script : listing_find(listing, "__init__.de");
}

static void gather_text(void *context, const void *bytes, size_t size)
{
	buffer_add(context, bytes, size);
}

/* Whether the line of a script gives `key` a value, as in "requires = [...]" or "requires += ...".
 */
static bool assigns(const char *line, const char *key)
{
	line += strspn(line, " \t");
	if (strncmp(line, key, strlen(key)) != 0)
		return false;
	line += strlen(key) + strspn(line + strlen(key), " \t+:?");
	return line[0] == '=' && line[1] != '=';
}

/* Without an Info, the pack's record has a warning of the script already. */
static void check_init_script(struct checker *checker, struct pack_walk *walk)
{
	static const char *const keys[] = { "requires",   "recommends", "extras", "alias",
		                            "importPath", "version",    "ID" };
	const struct listed_file *script = find_init_script(&walk->listing);
	struct buffer *text = arena_buffer(walk->step.arena);
	if (!script || script->size > INFO_BYTE_LIMIT ||
	    !pack_walk_read(walk, script, gather_text, text))
		return;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		unsigned line = 1;
		const char *at = buffer_text(text);
		for (; at && !assigns(at, keys[i]); line++)
			at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
		if (at)
			checker_warn(checker, walk->listing.pack,
			             ((struct origin){ script->path, line }),
			             "packd does not evaluate scripts, so setting '%s' here has no "
			             "effect; write it in the Info",
			             keys[i]);
	}
}

static bool has_values_from(const struct info *info, const char *file)
{
	for (size_t i = 0; i < info->count; i++)
		if (ascii_same(info->values[i].origin.file, file, strlen(file) + 1))
			return true;
	return false;
}

static void check_second_info(struct checker *checker, const struct listing *listing)
{
	const struct info *info = &listing->pack->info;
	const struct listed_file *other = listing_find(listing, "info");
	if (other && strchr(info->file, '.') && !listing->pack->invalid &&
	    !has_values_from(info, other->path))
		checker_warn(checker, listing->pack, ((struct origin){ other->path, 0 }),
		             "this file is not read, as the pack has %s too; merge them",
		             info->file);
}

bool check_files(struct checker *checker, const struct pack *pack, struct pack_walk *walk)
{
	if (!pack_walk_open(walk, pack)) {
		if (!walk->stopped && !pack->invalid)
			checker_add(checker, pack, (struct origin){ "", 0 }, FINDING_ERROR, "%s",
			            walk->step.message);
		return !walk->stopped;
	}
	findings_add_problems(checker->arena, checker->findings, pack->site.path,
	                      &walk->listing.problems);
	LIST_EACH (file, &walk->listing.files) {
		if (!pack->site.archived || pack_walk_read(walk, file, NULL, NULL))
			continue;
		if (walk->stopped)
			return false;
		checker_add(checker, pack, (struct origin){ file->path, 0 }, FINDING_ERROR, "%s",
		            walk->step.message);
	}
	if (pack->info.file) {
		check_init_script(checker, walk);
		check_second_info(checker, &walk->listing);
	}
	check_strays(checker, &walk->listing, walk->step.arena);
	check_import_paths(checker, walk);
	for (size_t i = 0; i < pack->info.count; i++) {
		const struct info_value *value = &pack->info.values[i];
		check_block_path(checker, walk, value, "asset", TARGET_FILE | TARGET_FOLDER);
		check_block_path(checker, walk, value, "plugin", TARGET_FILE);
	}
	return !walk->stopped;
}
