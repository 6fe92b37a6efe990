/* Files by glob, in load order. */
#include "libpack/common/glob.h"
#include "libpack/view/matches.h"
#include "libpack/view/path.h"
#include "libpack/view/view.h"

#include <string.h>

struct find_query {
	const pack_view *view;
	unsigned flags;
	pack_entry_fn *visit;
	void *context;
	struct path_key pattern;
	bool merged;   /* so each pack's Info is left out */
	bool anchored; /* else the pattern is for file names, at any depth */
	bool stopped;
	struct match_list packs; /* where to look, or for one path in the merged tree, its files */
};

static void visit_file(struct find_query *query, const pack_entry *file)
{
	if (query->merged && is_info_key(file->key, file->key_length))
		return;
	if (!(query->flags & PACK_WINNERS) || !is_hidden(query->view, file))
		query->stopped = !query->visit(query->context, file);
}

static bool search_pack(struct find_query *query, uint32_t number, pack_error *error)
{
	const char *pattern = query->pattern.text;
	struct file_slice files;
	if (!part_files(query->view, number, &files, error))
		return false;
	if (query->anchored)
		files = files_under(files, pattern, strcspn(pattern, "*?["));
	for (const pack_entry *file; !query->stopped && (file = files_next(&files));) {
		const char *slash = query->anchored ? NULL : strrchr(file->key, '/');
		const char *subject = slash ? slash + 1 : file->key;
		if (glob_match(pattern, subject) || strcmp(pattern, subject) == 0)
			visit_file(query, file);
	}
	return true;
}

static void add_pack(struct find_query *query, uint32_t number, const pack_entry *file)
{
	const uint32_t rank = part_rank(query->view, number);
	if (rank)
		matches_add(&query->packs,
		            (struct view_match){
				    .key = "", .rank = rank, .file = file, .pack = number });
}

static void choose_owners(struct find_query *query)
{
	struct owner_walk owners =
		walk_owners(query->view, query->pattern.text, query->pattern.length);
	for (const pack_entry *file; (file = next_owner(&owners));)
		add_pack(query, file->pack, file);
}

static bool choose_named(struct find_query *query, const struct split_path *split,
                         pack_error *error)
{
	const pack_view *view = query->view;
	struct provider provider;
	struct path_key name;
	key_start(&name);
	key_add(&name, split->name, split->name_length);
	if (query->flags & PACK_LITERAL || !glob_has_wildcard(name.text)) {
		if (provider_find(view, name.text, name.length, &provider))
			add_pack(query, provider.number, NULL);
	} else {
		for (uint32_t slot = 0; slot < view->link_count; slot++)
			if (provider_at(view, slot, &provider) &&
			    glob_match(name.text,
			               part_text(view, provider.part, provider.name->key)))
				add_pack(query, provider.number, NULL);
	}
	key_free(&name);
	return !name.failed || error_memory(error);
}

static bool choose_packs(struct find_query *query, const struct split_path *split,
                         pack_error *error)
{
	if (split->scope == SCOPE_NAMED && !choose_named(query, split, error))
		return false;
	if (query->merged && query->flags & PACK_LITERAL)
		choose_owners(query);
	else if (query->merged)
		for (uint32_t i = 0; i < query->view->loaded_count; i++)
			add_pack(query, loaded_at(query->view, i), NULL);
	return matches_sort(&query->packs, error);
}

static bool search_chosen(struct find_query *query, pack_error *error)
{
	const struct path_key *pattern = &query->pattern;
	for (size_t i = 0; i < query->packs.count && !query->stopped; i++) {
		const struct view_match *match = &query->packs.at[i];
		if (i > 0 && match->pack == match[-1].pack)
			continue;
		if (query->flags & PACK_LITERAL) {
			const pack_entry *file =
				match->file ? match->file
					    : file_in_pack(query->view, match->pack, pattern->text,
			                                   pattern->length);
			if (file)
				visit_file(query, file);
		} else if (!search_pack(query, match->pack, error)) {
			return false;
		}
	}
	if (query->stopped)
		return true;
	if (query->merged)
		return view_is_complete(query->view, error);
	for (size_t i = 0; i < query->packs.count; i++)
		if (!part_is_complete(query->view, query->packs.at[i].pack, error))
			return false;
	return true;
}

bool pack_find(const pack_view *view, const char *glob, unsigned flags, pack_entry_fn *visit,
               void *context, pack_error *error)
{
	if (!glob)
		glob = "*";
	const struct split_path split = path_split(glob);
	struct find_query query = { .view = view,
		                    .flags = flags,
		                    .visit = visit,
		                    .context = context,
		                    .merged = split.scope == SCOPE_MERGED,
		                    .anchored = strpbrk(glob, "/\\") != NULL };
	key_start(&query.pattern);
	const bool inside = key_walk(&query.pattern, split.rest, strlen(split.rest));
	/* "/packs/NAME" alone is all of that pack. */
	if (inside && !query.merged && !query.pattern.length && !(flags & PACK_LITERAL))
		key_add(&query.pattern, "**", 2);
	const bool ok = inside ? choose_packs(&query, &split, error) && search_chosen(&query, error)
	                       : !query.pattern.failed || error_memory(error);
	matches_free(&query.packs);
	key_free(&query.pattern);
	return ok;
}
