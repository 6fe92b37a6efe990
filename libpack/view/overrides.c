/* Everything that more than one loaded pack offers. */
#include "libpack/view/matches.h"
#include "libpack/view/view.h"

#include <string.h>

static void add_match(const pack_view *view, struct match_list *matches, uint32_t number,
                      const char *key, const char *text, uint64_t rank)
{
	if (part_rank(view, number))
		matches_add(matches, (struct view_match){ .key = key,
		                                          .length = strlen(key),
		                                          .rank = rank,
		                                          .text = text,
		                                          .pack = number });
}

/* An alias never hides an id, so an id ranks after them all. */
static void add_names(const pack_view *view, struct match_list *matches)
{
	for (uint32_t position = 0; position < view->loaded_count; position++) {
		const uint32_t number = loaded_at(view, position);
		const struct view_pack *part = part_of(view, number);
		const struct view_name *name;
		for (size_t i = 0; (name = PART_ITEM(view, part, part->names, i, struct view_name));
		     i++)
			add_match(view, matches, number, part_text(view, part, name->key),
			          part_text(view, part, name->text), i ? position : UINT64_MAX);
	}
}

static void add_owners(const pack_view *view, struct match_list *matches, struct owner_walk owners)
{
	for (const pack_entry *file; (file = next_owner(&owners));)
		if (!is_info_key(file->key, file->key_length))
			add_match(view, matches, file->pack, file->key, pack_entry_path(view, file),
			          part_rank(view, file->pack));
}

static void add_files(const pack_view *view, struct match_list *matches)
{
	const pack_view *changes = view->changes;
	for (uint32_t slot = 0; slot < view->slot_count; slot++) {
		if (!(view->slots[slot].target & VIEW_SHARED))
			continue;
		const struct owners owners = owners_at(view, view->slots[slot].target);
		const pack_entry *file = owners.one;
		if (file && !(changes && owners_of(changes, file->key, file->key_length).one))
			add_owners(view, matches,
			           (struct owner_walk){ .view = view, .base = owners });
	}
	for (uint32_t slot = 0; changes && slot < changes->slot_count; slot++) {
		const pack_entry *file = owners_at(changes, changes->slots[slot].target).one;
		if (file)
			add_owners(view, matches, walk_owners(view, file->key, file->key_length));
	}
}

struct override_visitor {
	pack_override_fn *visit;
	void *context;
	bool stopped;
};

static bool visit_groups(const pack_view *view, struct match_list *matches, const char *prefix,
                         struct override_visitor *visitor, pack_error *error)
{
	struct buffer name = { 0 }, ids = { 0 };
	bool ok = matches_sort(matches, error);
	for (size_t first = 0, end; ok && !visitor->stopped && first < matches->count;
	     first = end) {
		end = matches_group_end(matches, first);
		/* One pack hides nothing, even if its alias is its own id. */
		if (matches->at[first].pack == matches->at[end - 1].pack && end - first <= 2)
			continue;
		buffer_truncate(&name, 0);
		buffer_truncate(&ids, 0);
		buffer_printf(&name, "%s%s", prefix, matches->at[end - 1].text);
		for (size_t i = first; i < end; i++) {
			const char *id = part_id(view, matches->at[i].pack);
			if (i + 1 == end || matches->at[i].pack != matches->at[end - 1].pack)
				buffer_add(&ids, (const void *)&id, sizeof id);
		}
		ok = (!name.failed && !ids.failed) || error_memory(error);
		visitor->stopped = ok && !visitor->visit(visitor->context, name.data,
		                                         (const char *const *)(void *)ids.data,
		                                         ids.length / sizeof(const char *));
	}
	buffer_free(&name);
	buffer_free(&ids);
	matches_free(matches);
	return ok;
}

bool pack_overrides(const pack_view *view, pack_override_fn *visit, void *context,
                    pack_error *error)
{
	struct override_visitor visitor = { visit, context, false };
	struct match_list matches = { 0 };
	add_names(view, &matches);
	if (!visit_groups(view, &matches, "/packs/", &visitor, error))
		return false;
	if (!visitor.stopped)
		add_files(view, &matches);
	return visit_groups(view, &matches, "", &visitor, error) &&
	       (visitor.stopped || view_is_complete(view, error));
}
