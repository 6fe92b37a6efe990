/* What is wrong with an order since its packs changed on disk. */
#include "daemon/order/advice.h"

#include "daemon/order/explain/wording.h"
#include "daemon/order/state/index.h"

/* A remedy costs as much as the order is long, so only the first few findings get one. */
enum { MOST_ADVISED = 20 };

static const char *breach_text(const struct state_index *index, uint32_t place,
                               const struct rule *rule, uint32_t offender)
{
	struct arena *arena = index->arena;
	const struct member *member = &index->state->members.at[place];
	const char *other = member_label(arena, &index->state->members.at[offender]);
	const char *fault = conflict_with_game(index->catalog, rule) ? "the game provides that"
	                    : offender == place ? "no loaded pack satisfies that"
	                    : rule->kind == RULE_CONFLICTS
	                            ? arena_printf(arena, "%s is loaded", other)
	                    : offender < place ? arena_printf(arena, "%s comes earlier", other)
	                                       : arena_printf(arena, "%s comes later", other);
	return arena_printf(arena, "%s: %s %s %s, but %s", rule_place(arena, member->pack, rule),
	                    member_label(arena, member), rule_verb(rule->kind), rule->spec.text,
	                    fault);
}

/* Loading a pack again mends its rules, where that can be done. */
static const char *remedy(struct arena *arena, const struct situation *now,
                          const struct member *member)
{
	if (!member->pack)
		return arena_printf(arena, "put it back, or %s",
		                    unload_remedy(arena, now->order, member));
	const char *refusal, *command = load_command(arena, now, member->id.text, &refusal);
	return command ? command
	               : arena_printf(arena, "change the rule, or %s",
	                              unload_remedy(arena, now->order, member));
}

static void add_finding(struct arena *arena, const struct situation *now,
                        const struct member *member, const char *text, text_list *findings)
{
	if (findings->count < MOST_ADVISED)
		text = arena_printf(arena, "%s; try: %s", text, remedy(arena, now, member));
	LIST_ADD(arena, findings, text);
}

text_list order_audit(struct arena *arena, const struct situation *now)
{
	const struct state *order = now->order;
	struct state_index index = index_state(arena, now->catalog, order);
	text_list findings = { 0 };
	for (uint32_t i = 0; i < order->members.count; i++) {
		const struct member *member = &order->members.at[i];
		if (!member->pack) {
			add_finding(arena, now, member, missing_text(arena, now->catalog, member),
			            &findings);
			continue;
		}
		LIST_EACH (rule, &member->pack->rules) {
			const uint32_t offender = rule_offender(&index, i, rule);
			if (offender == MAP_NONE)
				continue;
			/* Requiring a missing pack adds nothing to the line about that pack. */
			const uint32_t meant = offender == i ? index_meant(&index, &rule->spec) : i;
			if (meant == MAP_NONE || order->members.at[meant].pack)
				add_finding(arena, now, member,
				            breach_text(&index, i, rule, offender), &findings);
		}
	}
	return findings;
}
