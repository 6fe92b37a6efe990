/* What is wrong with an order since its packs changed on disk. */
#include "daemon/order/explain/wording.h"

#include "daemon/order/state/index.h"

static const char *breach_text(const struct state_index *index, uint32_t place,
                               const struct rule *rule, uint32_t offender)
{
	struct arena *arena = index->arena;
	const struct member *member = &index->state->members.at[place];
	const char *other = member_label(arena, &index->state->members.at[offender]);
	const char *id = shell_word(arena, member->id.text);
	const char *fault = offender == place ? "no loaded pack satisfies that"
	                    : rule->kind == RULE_CONFLICTS
	                            ? arena_printf(arena, "%s is loaded", other)
	                    : offender < place ? arena_printf(arena, "%s comes earlier", other)
	                                       : arena_printf(arena, "%s comes later", other);
	return arena_printf(arena, "%s: %s %s %s, but %s; try: packctl load %s%s",
	                    rule_place(arena, member->pack, rule), member_label(arena, member),
	                    rule_verb(rule->kind), rule->spec.text, fault,
	                    rule->kind == RULE_CONFLICTS ? "--replace " : "", id);
}

static const char *absence_text(const struct state_index *index, const struct member *member)
{
	struct arena *arena = index->arena;
	const char *text = missing_text(arena, index->catalog, member);
	if (member->held)
		return arena_printf(arena, "%s; try: put it back", text);
	return arena_printf(arena, "%s; try: put it back, or packctl unload %s%s", text,
	                    shell_word(arena, member->id.text),
	                    member->wants.count ? "" : " --cascade");
}

text_list state_audit(struct arena *arena, const struct catalog *catalog, const struct state *order)
{
	struct state_index index = index_state(arena, catalog, order);
	text_list findings = { 0 };
	for (uint32_t i = 0; i < order->members.count; i++) {
		const struct member *member = &order->members.at[i];
		if (!member->pack) {
			LIST_ADD(arena, &findings, absence_text(&index, member));
			continue;
		}
		LIST_EACH (rule, &member->pack->rules) {
			const uint32_t offender = rule_offender(&index, i, rule);
			if (offender == MAP_NONE)
				continue;
			/* A requirement of a missing pack adds nothing to the line about that pack.
			 */
			const uint32_t meant = offender == i ? index_meant(&index, &rule->spec) : i;
			if (meant == MAP_NONE || order->members.at[meant].pack)
				LIST_ADD(arena, &findings, breach_text(&index, i, rule, offender));
		}
	}
	return findings;
}
