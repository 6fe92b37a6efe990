/* Files by glob, in load order. */
#include "libpack/common/glob.h"
#include "libpack/view/path.h"
#include "libpack/view/rows.h"
#include "libpack/view/view.h"

#include <string.h>

struct search {
	const pack_view *view;
	unsigned flags;
	pack_entry_fn *visit;
	void *context;
	struct key pattern;
	bool merged;   /* so each pack's Info is left out */
	bool anchored; /* else the pattern is for file names, at any depth */
	bool stopped;
	struct rows packs; /* where to look, or for one path in the merged tree, its files */
};

static void offer(struct search *search, const pack_entry *file)
{
	if (search->merged && is_info_key(file->key, file->key_length))
		return;
	if (!(search->flags & PACK_WINNERS) || !is_hidden(search->view, file))
		search->stopped = !search->visit(search->context, file);
}

static bool search_pack(struct search *search, uint32_t number, pack_error *error)
{
	const char *pattern = search->pattern.text;
	struct file_run files;
	if (!part_files(search->view, number, &files, error))
		return false;
	if (search->anchored)
		files = files_under(files, pattern, strcspn(pattern, "*?["));
	for (size_t i = 0; i < files.count && !search->stopped; i++) {
		const char *key = files.at[i]->key;
		const char *slash = search->anchored ? NULL : strrchr(key, '/');
		const char *subject = slash ? slash + 1 : key;
		if (glob_match(pattern, subject) || strcmp(pattern, subject) == 0)
			offer(search, files.at[i]);
	}
	return true;
}

static void choose(struct search *search, uint32_t number, const pack_entry *file)
{
	const uint32_t rank = search->view->ranks[number];
	if (rank)
		rows_add(&search->packs,
		         (struct row){ .key = "", .rank = rank, .file = file, .pack = number });
}

static void choose_owners(struct search *search)
{
	const struct owners owners =
		owners_of(search->view, search->pattern.text, search->pattern.length);
	if (owners.one && !owners.many)
		choose(search, owners.one->pack, owners.one);
	for (uint32_t i = 0; owners.many && i < owners.many->count; i++) {
		const pack_entry *file = file_at(search->view, owners.many->at[i].file);
		if (file)
			choose(search, file->pack, file);
	}
}

static bool choose_named(struct search *search, const struct split_path *split, pack_error *error)
{
	const pack_view *view = search->view;
	struct provider provider;
	struct key name;
	key_start(&name);
	key_add(&name, split->name, split->name_length);
	if (search->flags & PACK_LITERAL || !glob_has_wildcard(name.text)) {
		if (provider_find(view, name.text, name.length, &provider))
			choose(search, provider.number, NULL);
	} else {
		for (uint32_t slot = 0; slot < view->link_count; slot++)
			if (provider_at(view, slot, &provider) &&
			    glob_match(name.text,
			               part_text(view, provider.part, provider.name->key)))
				choose(search, provider.number, NULL);
	}
	key_free(&name);
	return !name.failed || error_memory(error);
}

static bool choose_packs(struct search *search, const struct split_path *split, pack_error *error)
{
	if (split->realm == REALM_NAMED && !choose_named(search, split, error))
		return false;
	if (search->merged && search->flags & PACK_LITERAL)
		choose_owners(search);
	else if (search->merged)
		for (uint32_t i = 0; i < search->view->loaded_count; i++)
			choose(search, search->view->loaded[i], NULL);
	return rows_sort(&search->packs, error);
}

static bool search_chosen(struct search *search, pack_error *error)
{
	const struct key *pattern = &search->pattern;
	for (size_t i = 0; i < search->packs.count && !search->stopped; i++) {
		const struct row *row = &search->packs.at[i];
		if (i > 0 && row->pack == row[-1].pack)
			continue;
		if (search->flags & PACK_LITERAL) {
			const pack_entry *file =
				row->file ? row->file
					  : file_in_pack(search->view, row->pack, pattern->text,
			                                 pattern->length);
			if (file)
				offer(search, file);
		} else if (!search_pack(search, row->pack, error)) {
			return false;
		}
	}
	if (search->stopped)
		return true;
	if (search->merged)
		return pack_view_check(search->view, error);
	for (size_t i = 0; i < search->packs.count; i++)
		if (!part_is_complete(search->view, search->packs.at[i].pack, error))
			return false;
	return true;
}

bool pack_find(const pack_view *view, const char *glob, unsigned flags, pack_entry_fn *visit,
               void *context, pack_error *error)
{
	if (!glob)
		glob = "*";
	const struct split_path split = path_split(glob);
	struct search search = { .view = view,
		                 .flags = flags,
		                 .visit = visit,
		                 .context = context,
		                 .merged = split.realm == REALM_MERGED,
		                 .anchored = strpbrk(glob, "/\\") != NULL };
	key_start(&search.pattern);
	const bool inside = key_walk(&search.pattern, split.rest, strlen(split.rest));
	/* "/packs/NAME" alone is all of that pack. */
	if (inside && !search.merged && !search.pattern.length && !(flags & PACK_LITERAL))
		key_add(&search.pattern, "**", 2);
	const bool ok =
		inside ? choose_packs(&search, &split, error) && search_chosen(&search, error)
		       : !search.pattern.failed || error_memory(error);
	rows_free(&search.packs);
	key_free(&search.pattern);
	return ok;
}
