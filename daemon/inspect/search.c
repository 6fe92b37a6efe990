#include "daemon/inspect/search.h"

#include "daemon/index/formats/formats.h"
#include "daemon/order/explain/wording.h"
#include "libpack/common/glob.h"

enum { MOST_PROBLEMS = 5 };

typedef LIST(const struct member *) member_list;

struct filter {
	struct arena *arena;
	const struct snapshot *snapshot;
	const char *glob, *tag; /* folded; `tag` may be NULL */
	bool is_search;         /* the glob is a word to look for in the metadata */
	bool only_loaded;
};

static bool mentions(const struct filter *filter, const struct pack *pack)
{
	static const char *const searched[] = { "title",  "tags",    "license",
		                                "author", "contact", "notes" };
	for (size_t i = 0; i < COUNT_OF(searched); i++) {
		const struct info_value *value = info_find(&pack->info, searched[i]);
		for (size_t item = 0; value && item < value->count; item++)
			if (strstr(name_of(filter->arena, value->items[item]).key, filter->glob))
				return true;
	}
	return strstr(pack->id.key, filter->glob) != NULL;
}

static bool passes(const struct filter *filter, const struct pack *pack)
{
	if (filter->only_loaded && !snapshot_has_loaded(filter->snapshot, pack))
		return false;
	if (!(filter->is_search ? mentions(filter, pack) : glob_match(filter->glob, pack->id.key)))
		return false;
	for (size_t i = 0; filter->tag && i < pack->tags.count; i++)
		if (strcmp(name_of(filter->arena, pack->tags.at[i]).key, filter->tag) == 0)
			return true;
	return !filter->tag;
}

static int compare_members(const void *a, const void *b)
{
	return strcmp((*(const struct member *const *)a)->id.key,
	              (*(const struct member *const *)b)->id.key);
}

static member_list missing_members(const struct filter *filter)
{
	member_list missing = { 0 };
	const struct snapshot *snapshot = filter->snapshot;
	LIST_EACH (member, &(filter->only_loaded ? &snapshot->order : &snapshot->mod_list)->members)
		if (!member->pack && !snapshot_disabled_copy(snapshot, &member->id) &&
		    !filter->tag && glob_match(filter->glob, member->id.key))
			LIST_ADD(filter->arena, &missing, member);
	LIST_SORT(&missing, compare_members);
	return missing;
}

static void notice_formats(const struct catalog *catalog, struct report *report)
{
	struct arena *arena = report->arena;
	const char *hint = catalog_formats_hint(arena, catalog);
	if (!hint)
		return;
	struct buffer *fix = arena_buffer(arena);
	if (catalog->config.path) {
		buffer_printf(fix, "adding that line to %s; formats <> ends this note",
		              catalog->config.path);
	} else {
		buffer_printf(fix, "packctl init --formats %s",
		              formats_text(arena, catalog->formats_seen, ","));
		LIST_EACH (root, &catalog->config.roots)
			buffer_printf(fix, " --root %s", shell_word(arena, *root));
	}
	report_notice(report, "%s\n  try: %s", hint, buffer_text(fix));
}

static void notice_problems(const struct catalog *catalog, const pack_array *invalid,
                            struct report *report)
{
	const text_list *warnings = &catalog->warnings;
	notice_formats(catalog, report);
	for (size_t i = 0; i < warnings->count && i < MOST_PROBLEMS; i++)
		report_notice(report, "%s", warnings->at[i]);
	if (warnings->count > MOST_PROBLEMS)
		report_notice(report, "%zu more paths were skipped\n  try: packctl check",
		              warnings->count - MOST_PROBLEMS);
	if (!invalid->count)
		return;
	struct buffer *text = arena_buffer(report->arena);
	buffer_printf(text, "%zu invalid %s not listed", invalid->count,
	              invalid->count == 1 ? "pack is" : "packs are");
	for (size_t i = 0; i < invalid->count && i < MOST_PROBLEMS; i++)
		buffer_printf(text, "\n  %s", invalid_text(report->arena, invalid->at[i]));
	report_notice(report, "%s\n  try: packctl check", buffer_text(text));
}

static struct filter filter_of(struct arena *arena, const struct snapshot *snapshot,
                               const struct search_request *request)
{
	const struct name word = name_of(arena, request->glob);
	return (struct filter){
		.arena = arena,
		.snapshot = snapshot,
		.glob = word.key,
		.tag = request->tag ? name_of(arena, request->tag).key : NULL,
		/* A word with a dot is taken for an id, even if no pack has it. */
		.is_search = !glob_has_wildcard(word.key) && !strchr(word.key, '.') &&
		             !catalog_copies(snapshot->catalog, &word).count &&
		             !snapshot_member(snapshot, &word),
		.only_loaded = request->only_loaded,
	};
}

struct search_result search_packs(const struct snapshot *snapshot,
                                  const struct search_request *request, struct report *report)
{
	struct arena *arena = report->arena;
	const struct filter filter = filter_of(arena, snapshot, request);
	const struct pack_run packs = snapshot->catalog->packs;
	const member_list missing = missing_members(&filter);
	struct search_result result = { 0 };
	pack_array invalid = { 0 };
	for (size_t i = 0, next_missing = 0; i <= packs.count; i++) {
		const struct pack *pack = i < packs.count ? packs.at[i] : NULL;
		while (next_missing < missing.count &&
		       (!pack || strcmp(missing.at[next_missing]->id.key, pack->id.key) <= 0))
			LIST_ADD(arena, &result.hits,
			         (struct search_hit){ NULL, missing.at[next_missing++] });
		if (!pack || !passes(&filter, pack))
			continue;
		if (pack->invalid)
			LIST_ADD(arena, &invalid, pack);
		else
			LIST_ADD(arena, &result.hits, (struct search_hit){ pack, NULL });
	}
	result.invalid = invalid.count;
	notice_problems(snapshot->catalog, &invalid, report);
	return result;
}
