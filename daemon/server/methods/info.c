#include "daemon/order/explain/patches.h"
#include "daemon/order/order.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static void add_notes(struct request *request, const struct pack *pack)
{
	static const char *const keys[] = { "license", "author", "contact", "notes" };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const struct info_value *value = info_find(&pack->info, keys[i]);
		if (!value)
			continue;
		const text_list items = { (const char **)value->items, value->count, value->count };
		json_text(request->result, keys[i],
		          texts_join(request->arena, &items, ", ", items.count));
	}
	json_texts(request->result, "tags", pack->tags.at, pack->tags.count);
}

static void add_offers(struct buffer *out, const char *key, const struct pack *pack,
                       enum name_kind kind)
{
	json_array(out, key);
	LIST_EACH (offer, &pack->offers)
		if (offer->kind == kind)
			json_text(out, NULL, offer->name.text);
	json_end_array(out);
}

static void add_rules(struct buffer *out, const struct pack *pack)
{
	for (enum rule_kind kind = RULE_REQUIRES; kind <= RULE_LOAD_BEFORE; kind++) {
		json_array(out, rule_key(kind));
		LIST_EACH (rule, &pack->rules)
			if (rule->kind == kind)
				json_text(out, NULL, rule->spec.text);
		json_end_array(out);
	}
}

/* Both keys are left out if they would be empty. */
static void add_patches(struct request *request, const struct pack *pack)
{
	const struct catalog *catalog = request->snapshot->catalog;
	text_list offers = { 0 };
	LIST_EACH (rule, &pack->rules) {
		const bool is_in_the_way =
			conflict_with_game(catalog, rule) ||
			(rule->kind == RULE_REQUIRES &&
		         !spec_candidates(request->arena, catalog, &rule->spec).count);
		const char *offer =
			is_in_the_way ? patch_against(request->arena, catalog, pack, rule, true)
				      : NULL;
		if (offer)
			LIST_ADD(request->arena, &offers, offer);
	}
	if (pack->patch_notes.count)
		json_texts(request->result, "patches", pack->patch_notes.at,
		           pack->patch_notes.count);
	if (offers.count)
		json_texts(request->result, "try", offers.at, offers.count);
}

static void add_nested(struct buffer *out, const struct catalog *catalog, const struct pack *pack)
{
	const size_t length = strlen(pack->site.path);
	json_array(out, "nested");
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *other = catalog->packs.at[i];
		if (other->site.parent_length == length &&
		    strncmp(other->site.path, pack->site.path, length) == 0)
			json_text(out, NULL, other->id.text);
	}
	json_end_array(out);
}

/* `pack` is NULL for one that is missing. */
static void add_copies_and_problems(struct request *request, const struct name *id,
                                    const struct pack *pack)
{
	const struct pack_run copies = catalog_copies(request->snapshot->catalog, id);
	const struct member *member = snapshot_member(request->snapshot, id);
	struct buffer *out = request->result;
	json_array(out, "copies");
	for (size_t i = 0; i < copies.count; i++) {
		json_object(out, NULL);
		describe_pack(request, copies.at[i]);
		json_end_object(out);
	}
	json_end_array(out);
	json_array(out, "problems");
	if (member && !member->pack)
		json_text(out, NULL,
		          arena_printf(request->arena, "it is loaded, but missing: it was at %s",
		                       member->source));
	for (size_t i = 0; pack && i < pack->problems.count; i++)
		if (pack->problems.at[i].severity >= SEVERITY_WARNING)
			json_text(out, NULL,
			          problem_text(request->arena, pack->site.path,
			                       &pack->problems.at[i]));
	for (size_t i = 0; i < copies.count; i++)
		if (copies.at[i]->invalid && copies.at[i] != pack)
			json_text(out, NULL, invalid_text(request->arena, copies.at[i]));
	json_end_array(out);
}

static bool run_info(struct request *request)
{
	const struct snapshot *snapshot = request->snapshot;
	const struct name word = name_of(request->arena, param_text(request, "spec"));
	const struct member *member = snapshot_member(snapshot, &word);
	if (member && !member->pack) {
		describe_missing(request, member);
		add_copies_and_problems(request, &member->id, NULL);
		return true;
	}
	const struct pack *pack = snapshot_disabled_copy(snapshot, &word);
	if (!pack)
		pack = resolve_one(snapshot->catalog, &snapshot->order, word.text,
		                   &request->report);
	if (!pack)
		return false;
	describe_pack(request, pack);
	if (pack->site.format)
		json_text(request->result, "format", pack->site.format->name);
	add_notes(request, pack);
	add_offers(request->result, "aliases", pack, NAME_ALIAS);
	add_offers(request->result, "assets", pack, NAME_ASSET);
	add_rules(request->result, pack);
	add_patches(request, pack);
	json_texts(request->result, "importPath", pack->import_paths.at, pack->import_paths.count);
	add_nested(request->result, snapshot->catalog, pack);
	add_copies_and_problems(request, &pack->id, pack);
	if (pack->invalid) {
		json_bool(request->result, "ok", false);
		report_notice(&request->report, "%s", invalid_text(request->arena, pack));
	}
	return true;
}

static const struct param params[] = { { "spec", PARAM_TEXT, true }, { 0 } };
const struct method method_info = { "info", LANE_LOOP, params, run_info };
