/* Archived files that cannot be read, and paths in an Info that lead nowhere. */
#include "daemon/inspect/check/checker.h"

static bool has_folder(const struct listing *listing, const char *prefix)
{
	size_t low = 0, high = listing->files.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strcmp(listing->files.at[middle].key, prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < listing->files.count &&
	       strncmp(listing->files.at[low].key, prefix, strlen(prefix)) == 0;
}

enum target { TARGET_FILE = 1 << 0, TARGET_FOLDER = 1 << 1 };

/* Why `text`, as written in the file `from`, leads to none of `targets`; NULL if it does. */
static const char *path_fault(struct survey *survey, const char *from, const char *text,
                              unsigned targets)
{
	struct arena *scratch = survey->step.arena;
	const char *path = info_path(scratch, from, text);
	if (!path)
		return "leaves the pack";
	const char *key = name_of(scratch, path).key;
	const bool is_file = listing_find(&survey->listing, key) != NULL;
	const bool is_folder =
		!*key || has_folder(&survey->listing, arena_printf(scratch, "%s/", key));
	if ((is_file && targets & TARGET_FILE) || (is_folder && targets & TARGET_FOLDER))
		return NULL;
	if (is_file || is_folder)
		return is_file ? "is a file, not a folder" : "is a folder, not a file";
	return targets == TARGET_FOLDER ? "does not exist in the pack, or has no files"
	                                : "does not exist in the pack";
}

static void check_import_paths(struct checker *checker, struct survey *survey)
{
	const struct pack *pack = survey->listing.pack;
	const struct info_value *value = info_find(&pack->info, "importPath");
	for (size_t i = 0; value && i < pack->import_paths.count; i++) {
		const char *text = pack->import_paths.at[i];
		const char *fault =
			*text == '/' ? NULL : path_fault(survey, "", text, TARGET_FOLDER);
		if (fault)
			checker_add(checker, pack, info_item_origin(value, i), VERDICT_WARNING,
			            "importPath '%s' %s", text, fault);
	}
}

static void check_block_path(struct checker *checker, struct survey *survey,
                             const struct info_value *block, const char *type, unsigned targets)
{
	const struct pack *pack = survey->listing.pack;
	const size_t length = info_block_name(block, type);
	if (!length)
		return;
	const char *name = arena_slice(survey->step.arena, block->key, length);
	const struct info_value *value =
		info_find(&pack->info, arena_printf(survey->step.arena, "%s.path", name));
	if (!value && targets == TARGET_FILE)
		checker_add(checker, pack, block->origin, VERDICT_WARNING,
		            "%s %s has no 'path'; name its binary", type, name);
	for (size_t i = 0; value && !(value->flags & INFO_SCRIPT) && i < value->count; i++) {
		const char *text = value->items[i];
		/* Only a load order can tell what is in other packs. */
		if (strncmp(text, "/packs/", strlen("/packs/")) == 0)
			continue;
		const char *fault = path_fault(survey, value->origin.file, text, targets);
		if (fault)
			checker_add(checker, pack, info_item_origin(value, i), VERDICT_WARNING,
			            "the path '%s' of %s %s %s", text, type, name, fault);
	}
}

bool check_files(struct checker *checker, const struct pack *pack, struct survey *survey)
{
	if (!survey_open(survey, pack)) {
		if (!survey->stopped && !pack->invalid)
			checker_add(checker, pack, (struct origin){ "", 0 }, VERDICT_ERROR, "%s",
			            survey->step.message);
		return !survey->stopped;
	}
	findings_add_problems(checker->arena, checker->findings, pack->site.path,
	                      &survey->listing.problems);
	LIST_EACH (file, &survey->listing.files) {
		if (!pack->site.archived || survey_read(survey, file, NULL, NULL))
			continue;
		if (survey->stopped)
			return false;
		checker_add(checker, pack, (struct origin){ file->path, 0 }, VERDICT_ERROR, "%s",
		            survey->step.message);
	}
	check_import_paths(checker, survey);
	for (size_t i = 0; i < pack->info.count; i++) {
		const struct info_value *value = &pack->info.values[i];
		check_block_path(checker, survey, value, "asset", TARGET_FILE | TARGET_FOLDER);
		check_block_path(checker, survey, value, "plugin", TARGET_FILE);
	}
	return true;
}
