#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "libpack/common/glob.h"

enum { TROUBLES_TOLD = 5 };

typedef LIST(const struct member *) member_list;

struct filter {
	struct request *request;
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
			if (strstr(name_of(filter->request->arena, value->items[item]).key,
			           filter->glob))
				return true;
	}
	return strstr(pack->id.key, filter->glob) != NULL;
}

static bool passes(const struct filter *filter, const struct pack *pack)
{
	if (filter->only_loaded && !snapshot_has_loaded(filter->request->snapshot, pack))
		return false;
	if (!(filter->is_search ? mentions(filter, pack) : glob_match(filter->glob, pack->id.key)))
		return false;
	for (size_t i = 0; filter->tag && i < pack->tags.count; i++)
		if (strcmp(name_of(filter->request->arena, pack->tags.at[i]).key, filter->tag) == 0)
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
	LIST_EACH (member, &filter->request->snapshot->order.members)
		if (!member->pack && !filter->tag && glob_match(filter->glob, member->id.key))
			LIST_ADD(filter->request->arena, &missing, member);
	LIST_SORT(&missing, compare_members);
	return missing;
}

static void tell_troubles(struct request *request, const pack_array *invalid)
{
	const text_list *warnings = &request->snapshot->catalog->warnings;
	for (size_t i = 0; i < warnings->count && i < TROUBLES_TOLD; i++)
		report_notice(&request->report, "%s", warnings->at[i]);
	if (warnings->count > TROUBLES_TOLD)
		report_notice(&request->report, "%zu more paths were skipped\n  try: packctl check",
		              warnings->count - TROUBLES_TOLD);
	json_integer(request->result, "invalid", (int64_t)invalid->count);
	if (!invalid->count)
		return;
	struct buffer *text = arena_buffer(request->arena);
	buffer_printf(text, "%zu invalid %s not listed", invalid->count,
	              invalid->count == 1 ? "pack is" : "packs are");
	for (size_t i = 0; i < invalid->count && i < TROUBLES_TOLD; i++)
		buffer_printf(text, "\n  %s", invalid_text(request->arena, invalid->at[i]));
	report_notice(&request->report, "%s\n  try: packctl check", buffer_text(text));
}

static struct filter filter_of(struct request *request)
{
	const char *tag = param_text(request, "tag");
	const struct name word = name_of(request->arena, param_glob(request));
	return (struct filter){
		.request = request,
		.glob = word.key,
		.tag = tag ? name_of(request->arena, tag).key : NULL,
		/* A word with a dot is taken for an id, even if no pack has it. */
		.is_search = !glob_has_wildcard(word.key) && !strchr(word.key, '.') &&
		             !catalog_copies(request->snapshot->catalog, &word).count &&
		             !snapshot_member(request->snapshot, &word),
		.only_loaded = param_flag(request, "loaded"),
	};
}

static bool run_list(struct request *request)
{
	const struct filter filter = filter_of(request);
	const struct pack_run packs = request->snapshot->catalog->packs;
	const member_list missing = missing_members(&filter);
	pack_array invalid = { 0 };
	json_array(request->result, "packs");
	for (size_t i = 0, next_missing = 0; i <= packs.count; i++) {
		const struct pack *pack = i < packs.count ? packs.at[i] : NULL;
		while (next_missing < missing.count &&
		       (!pack || strcmp(missing.at[next_missing]->id.key, pack->id.key) <= 0)) {
			json_object(request->result, NULL);
			describe_missing(request, missing.at[next_missing++]);
			json_end_object(request->result);
		}
		if (!pack || !passes(&filter, pack))
			continue;
		if (pack->invalid) {
			LIST_ADD(request->arena, &invalid, pack);
			continue;
		}
		json_object(request->result, NULL);
		describe_pack(request, pack);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	tell_troubles(request, &invalid);
	return true;
}

static const struct param list_params[] = {
	{ "glob", PARAM_TEXT, false },
	{ "loaded", PARAM_FLAG, false },
	{ "tag", PARAM_TEXT, false },
	{ 0 },
};
const struct method method_list = { "list", LANE_LOOP, list_params, run_list };
