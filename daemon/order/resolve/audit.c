#include "daemon/order/resolve/audit.h"

#include "daemon/order/resolve/resolve.h"
#include "daemon/order/resolve/wording.h"

uint32_t rule_offender(struct roster *roster, uint32_t member, const struct rule *rule)
{
	if (rule->kind == RULE_RECOMMENDS || rule->kind == RULE_EXTRAS)
		return MAP_NONE;
	const index_list matches = roster_matches(roster, &rule->spec);
	const uint32_t first = matches.count ? matches.at[0] : member;
	const uint32_t last = matches.count ? matches.at[matches.count - 1] : member;
	if (rule->kind == RULE_REQUIRES)
		return first < member ? MAP_NONE : last;
	if (rule->kind != RULE_LOAD_AFTER && first < member)
		return first;
	return rule->kind != RULE_LOAD_BEFORE && last > member ? last : MAP_NONE;
}

static const char *breach_text(const struct roster *roster, uint32_t index, const struct rule *rule,
                               uint32_t offender)
{
	struct arena *arena = roster->arena;
	const struct member *member = &roster->state->members.at[index];
	const char *other = member_label(arena, &roster->state->members.at[offender]);
	const char *id = shell_word(arena, member->id.text);
	const char *fault = offender == index ? "no loaded pack satisfies that"
	                    : rule->kind == RULE_CONFLICTS
	                            ? arena_printf(arena, "%s is loaded", other)
	                    : offender < index ? arena_printf(arena, "%s comes earlier", other)
	                                       : arena_printf(arena, "%s comes later", other);
	return arena_printf(arena, "%s: %s %s %s, but %s; try: packctl load %s%s",
	                    rule_place(arena, member->pack, rule), member_label(arena, member),
	                    rule_verb(rule->kind), rule->spec.text, fault,
	                    rule->kind == RULE_CONFLICTS ? "--replace " : "", id);
}

static const char *absence_text(const struct roster *roster, const struct member *member)
{
	struct arena *arena = roster->arena;
	const char *text = missing_text(arena, roster->catalog, member);
	if (member->held)
		return arena_printf(arena, "%s; try: put it back", text);
	return arena_printf(arena, "%s; try: put it back, or packctl unload %s%s", text,
	                    shell_word(arena, member->id.text),
	                    member->wants.count ? "" : " --cascade");
}

text_list state_audit(struct arena *arena, const struct catalog *catalog, const struct state *order)
{
	struct roster roster = roster_of(arena, catalog, order);
	text_list findings = { 0 };
	for (uint32_t i = 0; i < order->members.count; i++) {
		const struct member *member = &order->members.at[i];
		if (!member->pack) {
			LIST_ADD(arena, &findings, absence_text(&roster, member));
			continue;
		}
		LIST_EACH (rule, &member->pack->rules) {
			const uint32_t offender = rule_offender(&roster, i, rule);
			if (offender == MAP_NONE)
				continue;
			/* A requirement of a missing pack adds nothing to the line about that pack.
			 */
			const uint32_t meant =
				offender == i ? roster_meant(&roster, &rule->spec) : i;
			if (meant == MAP_NONE || order->members.at[meant].pack)
				LIST_ADD(arena, &findings, breach_text(&roster, i, rule, offender));
		}
	}
	return findings;
}
