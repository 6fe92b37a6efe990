#include "daemon/order/explain/wording.h"

#include "daemon/order/explain/patches.h"

enum { SHOWN_AT_EACH_END = 8, MOST_OF_A_KIND = 20 };

static const char *label(struct arena *arena, const struct name *id, const char *version)
{
	return strcmp(version, "0") == 0 ? id->text
	                                 : arena_printf(arena, "%s %s", id->text, version);
}

const char *pack_label(struct arena *arena, const struct pack *pack)
{
	return label(arena, &pack->id, pack->version_text);
}

const char *member_label(struct arena *arena, const struct member *member)
{
	return member->pack ? pack_label(arena, member->pack)
	                    : label(arena, &member->id, member->version);
}

const char *rule_place(struct arena *arena, const struct pack *pack, const struct rule *rule)
{
	return origin_text(arena, pack->site.path, rule->origin);
}

const char *rule_verb(enum rule_kind kind)
{
	static const char *const verbs[] = {
		[RULE_REQUIRES] = "requires",      [RULE_RECOMMENDS] = "recommends",
		[RULE_EXTRAS] = "has the extra",   [RULE_CONFLICTS] = "conflicts with",
		[RULE_LOAD_AFTER] = "loads after", [RULE_LOAD_BEFORE] = "loads before",
	};
	return verbs[kind];
}

const char *rule_text(struct arena *arena, const struct pack *pack, const struct rule *rule)
{
	return arena_printf(arena, "%s %s %s (%s%s)", pack_label(arena, pack),
	                    rule_verb(rule->kind), rule->spec.text,
	                    is_from_patch(rule) ? "by the patch at " : "",
	                    rule_place(arena, pack, rule));
}

const char *need_text(struct arena *arena, const struct member *member, const struct need *need)
{
	const struct rule *rule = need_rule(member, need);
	if (rule)
		return rule_text(arena, member->pack, rule);
	return arena_printf(arena, "%s %s %s (%s)", member_label(arena, member),
	                    rule_verb(need->kind), need->spec,
	                    member->disabled ? "for when it is enabled" : "as it was when loaded");
}

const char *root_text(struct arena *arena, const struct member *member)
{
	if (member->wants.count)
		return arena_printf(arena, "you asked for %s", member->wants.at[0].spec);
	if (member->holds.count)
		return arena_printf(arena, "%s holds %s", member->holds.at[0].holder,
		                    member->holds.at[0].want.spec);
	return NULL;
}

const char *missing_text(struct arena *arena, const struct catalog *catalog,
                         const struct member *member)
{
	const char *name = member_label(arena, member);
	if (member->disabled && member_source_copy(catalog, member))
		return arena_printf(arena, "%s is disabled", name);
	const struct pack_run copies = catalog_copies(catalog, &member->id);
	for (size_t i = 0; i < copies.count; i++)
		if (copies.at[i]->invalid && strcmp(copies.at[i]->site.path, member->source) == 0)
			return arena_printf(
				arena, "%s is missing: it is invalid: %s", name,
				problem_text(arena, member->source, copies.at[i]->invalid));
	return arena_printf(arena, "%s is missing: it was at %s%s", name, member->source,
	                    copies.count ? ", and no other copy fits" : "");
}

const char *unload_remedy(struct arena *arena, const struct state *order,
                          const struct member *member)
{
	const uint32_t place = (uint32_t)(member - order->members.at);
	bool is_required = false;
	LIST_EACH (user, &order->members)
		LIST_EACH (need, &user->needs)
			is_required |= need->member == place && need->kind == RULE_REQUIRES &&
			               !user->held && !user->disabled;
	if (!member->held)
		return arena_printf(arena, "packctl unload %s%s",
		                    shell_word(arena, member->id.text),
		                    is_required ? " --cascade" : "");
	const struct trail *trails = state_trails(arena, order, MAP_NONE);
	uint32_t holder = place;
	while (trails[holder].from != MAP_NONE)
		holder = trails[holder].from;
	const hold_list *holds = &order->members.at[holder].holds;
	return holds->count ? hold_remedy(arena, holds->at) : "end the program that holds it";
}

bool refuse_missing(const char *verb, const struct state *order, const struct member *member,
                    struct report *report)
{
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "cannot %s %s: it is missing\n  it was at %s\n  try: put it back, or %s",
	                   verb, member->id.text, member->source,
	                   unload_remedy(report->arena, order, member));
}

const char *why_absent(struct arena *arena, const struct catalog *catalog,
                       const struct state *order, const struct name *name)
{
	LIST_EACH (member, &order->members)
		if (!member->pack && name_same(&member->id, name))
			return arena_printf(arena, "%s\n  try: put it back, or %s",
			                    missing_text(arena, catalog, member),
			                    unload_remedy(arena, order, member));
	const struct spec spec = spec_of_id(arena, name);
	return arena_printf(arena, "%s%s\n  try: packctl list",
	                    catalog_unknown(arena, catalog, name),
	                    provided_hints(arena, catalog, &spec));
}

const char *match_versions(struct arena *arena, const struct match *match)
{
	text_list versions = { 0 };
	for (size_t i = 0; i < match->packs.count; i++) {
		const struct pack *pack = match->packs.at[i];
		const char *text = match->is_alias ? pack_label(arena, pack) : pack->version_text;
		if (!pack->invalid &&
		    (!versions.count || strcmp(versions.at[versions.count - 1], text) != 0))
			LIST_ADD(arena, &versions, text);
	}
	return texts_join(arena, &versions, ", ", MOST_NAMED);
}

const char *only_held_text(struct arena *arena, const struct state *order, uint32_t member)
{
	struct buffer *out = arena_buffer(arena);
	buffer_printf(out, "%s is only held, and not in the saved order",
	              order->members.at[member].id.text);
	trail_write(arena, out, "\n  ", order, state_trails(arena, order, MAP_NONE), member);
	return buffer_text(out);
}

const char *hold_remedy(struct arena *arena, const struct hold *hold)
{
	return hold->holder[0] == '/'
	               ? arena_printf(arena, "take %s out of init in %s", hold->want.spec,
	                              hold->holder)
	               : arena_printf(arena, "wait until %s has ended or released %s", hold->holder,
	                              hold->want.spec);
}

bool tally_admits(struct tally *tally)
{
	return ++tally->count <= MOST_OF_A_KIND;
}

void tally_finish(const struct tally *tally)
{
	if (tally->count > MOST_OF_A_KIND)
		report_notice(tally->report, "and %zu more %s", tally->count - MOST_OF_A_KIND,
		              tally->rest);
}

size_t next_shown(struct buffer *out, const char *indent, size_t line, size_t count)
{
	if (line + 1 != SHOWN_AT_EACH_END || count <= 3 * SHOWN_AT_EACH_END)
		return line + 1;
	buffer_printf(out, "%s... %zu more ...", indent, count - 2 * SHOWN_AT_EACH_END);
	return count - SHOWN_AT_EACH_END;
}

void trail_write(struct arena *arena, struct buffer *out, const char *indent,
                 const struct state *state, const struct trail *trails, uint32_t member)
{
	index_list backwards = { 0 };
	for (; trails[member].from != MAP_NONE; member = trails[member].from)
		LIST_ADD(arena, &backwards, member);
	const char *root = root_text(arena, &state->members.at[member]);
	if (root)
		buffer_printf(out, "%s%s", indent, root);
	for (size_t i = 0; i < backwards.count; i = next_shown(out, indent, i, backwards.count)) {
		const struct trail *step = &trails[backwards.at[backwards.count - 1 - i]];
		buffer_printf(out, "%s%s", indent,
		              need_text(arena, &state->members.at[step->from], step->need));
	}
}
