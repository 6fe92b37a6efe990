/* Script modules. The latest pack wins; in it, the first importPath folder; in that, a file beats a
 * folder, and then the first suffix. */
#include "libpack/common/segments.h"
#include "libpack/view/matches.h"
#include "libpack/view/path.h"
#include "libpack/view/view.h"

#include <string.h>

static const char *const usual_suffixes[] = { ".ds", ".de", NULL };
static const char init_name[] = "/__init__";

/* Goes through the importPath folders, the preferred first. */
struct import_walk {
	const pack_view *view;
	uint32_t left; /* loaded packs not yet done with */
	size_t index;
	uint32_t pack;          /* that has `folder` */
	struct path_key folder; /* empty, or ends in '/' */
};

static void start_walk(struct import_walk *walk, const pack_view *view)
{
	walk->view = view;
	walk->left = view->loaded_count;
	walk->index = 0;
	key_start(&walk->folder);
}

static bool enter_import(struct import_walk *walk, uint32_t number, const char *path)
{
	const struct split_path split = path_split(path);
	struct provider provider = { .number = number };
	if (is_separator(*path) &&
	    (split.scope != SCOPE_NAMED ||
	     !provider_find(walk->view, split.name, split.name_length, &provider)))
		return false;
	walk->pack = provider.number;
	key_truncate(&walk->folder, 0);
	if (!key_walk(&walk->folder, split.rest, strlen(split.rest)))
		return false;
	key_end_folder(&walk->folder);
	return !walk->folder.failed;
}

static bool next_import(struct import_walk *walk)
{
	while (walk->left && !walk->folder.failed) {
		const uint32_t number = loaded_at(walk->view, walk->left - 1);
		const struct view_pack *part = part_of(walk->view, number);
		const char *path = part_listed_text(walk->view, part, part->imports, walk->index++);
		if (path && enter_import(walk, number, path))
			return true;
		if (!path) {
			walk->left--;
			walk->index = 0;
		}
	}
	return false;
}

static const pack_entry *with_suffix(struct import_walk *walk, const char *const *suffixes)
{
	struct path_key *key = &walk->folder;
	const size_t stem = key->length;
	const pack_entry *file = NULL;
	for (; !file && *suffixes; suffixes++) {
		key_add(key, *suffixes, strlen(*suffixes));
		file = file_in_pack(walk->view, walk->pack, key->text, key->length);
		key_truncate(key, stem);
	}
	return file;
}

const pack_entry *pack_module(const pack_view *view, const char *name, const char *const *suffixes)
{
	if (!name || !*name || strpbrk(name, "/\\"))
		return NULL;
	if (!suffixes)
		suffixes = usual_suffixes;
	const pack_entry *file = NULL;
	struct import_walk walk;
	start_walk(&walk, view);
	while (!file && next_import(&walk)) {
		key_add(&walk.folder, name, strlen(name));
		file = with_suffix(&walk, suffixes);
		if (!file) {
			key_add(&walk.folder, init_name, strlen(init_name));
			file = with_suffix(&walk, suffixes);
		}
	}
	key_free(&walk.folder);
	return file;
}

/* Adds the modules of one form: NAME/__init__SUFFIX, or NAMESUFFIX. */
static bool add_modules(const struct import_walk *walk, struct file_slice files, bool in_folder,
                        const char *suffix, struct match_list *matches)
{
	struct path_key ending;
	key_start(&ending);
	key_add(&ending, init_name, in_folder ? strlen(init_name) : 0);
	key_add(&ending, suffix, strlen(suffix));
	const size_t depth = count_slashes(walk->folder.text);
	for (const pack_entry *file; (file = files_next(&files));) {
		const char *key = file->key + walk->folder.length;
		const size_t whole = strlen(key), length = whole - ending.length;
		if (whole <= ending.length || strcmp(key + length, ending.text) != 0 ||
		    memchr(key, '/', length) ||
		    (length == strlen(init_name + 1) && memcmp(key, init_name + 1, length) == 0))
			continue;
		size_t spelled;
		const char *text = path_segment(pack_entry_path(walk->view, file), depth, &spelled);
		const size_t cut = in_folder ? 0 : strlen(suffix);
		matches_add(matches, (struct view_match){
					     .key = key,
					     .length = length,
					     .rank = matches->count,
					     .text = text,
					     .text_length = spelled > cut ? spelled - cut : spelled,
					     .file = file });
	}
	key_free(&ending);
	return !ending.failed;
}

static bool gather_modules(const pack_view *view, const char *const *suffixes,
                           struct match_list *matches, pack_error *error)
{
	struct import_walk walk;
	start_walk(&walk, view);
	bool ok = true;
	while (ok && next_import(&walk)) {
		struct file_slice files;
		ok = part_files(view, walk.pack, &files, error);
		if (ok)
			files = files_under(files, walk.folder.text, walk.folder.length);
		for (int in_folder = 0; in_folder <= 1; in_folder++)
			for (const char *const *suffix = suffixes; ok && *suffix; suffix++)
				ok = add_modules(&walk, files, in_folder, *suffix, matches) ||
				     error_memory(error);
	}
	key_free(&walk.folder);
	return ok && (!walk.folder.failed || error_memory(error));
}

bool pack_modules(const pack_view *view, const char *const *suffixes, pack_folder_fn *visit,
                  void *context, pack_error *error)
{
	struct match_list matches = { 0 };
	struct buffer name = { 0 };
	bool ok = gather_modules(view, suffixes ? suffixes : usual_suffixes, &matches, error) &&
	          matches_sort(&matches, error);
	bool stopped = false;
	for (size_t i = 0; ok && !stopped && i < matches.count;
	     i = matches_group_end(&matches, i)) {
		buffer_truncate(&name, 0);
		buffer_add(&name, matches.at[i].text, matches.at[i].text_length);
		ok = !name.failed || error_memory(error);
		stopped = ok && !visit(context, name.data, matches.at[i].file);
	}
	buffer_free(&name);
	matches_free(&matches);
	return ok && (stopped || view_is_complete(view, error));
}
