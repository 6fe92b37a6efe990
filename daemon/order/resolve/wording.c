#include "daemon/order/resolve/wording.h"

enum { SHOWN_AT_EACH_END = 8 };

const char *member_label(struct arena *arena, const struct member *member)
{
	if (member->pack)
		return pack_label(arena, member->pack);
	return strcmp(member->version, "0") == 0
	               ? member->id.text
	               : arena_printf(arena, "%s %s", member->id.text, member->version);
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
	return arena_printf(arena, "%s %s %s (%s)", pack_label(arena, pack), rule_verb(rule->kind),
	                    rule->spec.text, rule_place(arena, pack, rule));
}

const struct rule *need_rule(const struct member *member, const struct need *need)
{
	if (member->pack)
		LIST_EACH (rule, &member->pack->rules)
			if (rule->kind == need->kind && strcmp(rule->spec.text, need->spec) == 0)
				return rule;
	return NULL;
}

const char *need_text(struct arena *arena, const struct member *member, const struct need *need)
{
	const struct rule *rule = need_rule(member, need);
	if (rule)
		return rule_text(arena, member->pack, rule);
	return arena_printf(arena, "%s %s %s (as it was when loaded)", member_label(arena, member),
	                    rule_verb(need->kind), need->spec);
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
	const char *label = member_label(arena, member);
	const struct pack_run copies = catalog_copies(catalog, &member->id);
	for (size_t i = 0; i < copies.count; i++)
		if (copies.at[i]->invalid && strcmp(copies.at[i]->site.path, member->source) == 0)
			return arena_printf(
				arena, "%s is missing: it is invalid: %s", label,
				problem_text(arena, member->source, copies.at[i]->invalid));
	return arena_printf(arena, "%s is missing: it was at %s%s", label, member->source,
	                    copies.count ? ", and no other copy fits" : "");
}

const char *hold_remedy(struct arena *arena, const struct hold *hold)
{
	return hold->holder[0] == '/'
	               ? arena_printf(arena, "take %s out of init in %s", hold->want.spec,
	                              hold->holder)
	               : arena_printf(arena, "wait until %s has ended or released %s", hold->holder,
	                              hold->want.spec);
}

const char *shell_word(struct arena *arena, const char *text)
{
	if (!text[strcspn(text, " \t!\"#$&'()*;<>?[\\]`{|}~")])
		return text;
	struct buffer *word = arena_buffer(arena);
	buffer_add_text(word, "'");
	for (; *text; text++)
		buffer_add(word, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
	buffer_add_text(word, "'");
	return buffer_text(word);
}

size_t next_shown(struct buffer *out, const char *indent, size_t line, size_t count)
{
	if (line + 1 != SHOWN_AT_EACH_END || count <= 3 * SHOWN_AT_EACH_END)
		return line + 1;
	buffer_printf(out, "%s... %zu more ...", indent, count - 2 * SHOWN_AT_EACH_END);
	return count - SHOWN_AT_EACH_END;
}

struct trail *state_trails(struct arena *arena, const struct state *state, uint32_t avoided)
{
	const size_t count = state->members.count;
	struct trail *trails = NEW_ARRAY(arena, struct trail, count);
	bool *reached = NEW_ARRAY(arena, bool, count);
	index_list queue = { NEW_ARRAY(arena, uint32_t, count), 0, count };
	for (uint32_t i = 0; i < count; i++) {
		trails[i].from = MAP_NONE;
		reached[i] = state->members.at[i].wants.count || state->members.at[i].holds.count;
		if (reached[i])
			queue.at[queue.count++] = i;
	}
	LIST_EACH (from, &queue) {
		if (*from == avoided)
			continue;
		LIST_EACH (need, &state->members.at[*from].needs) {
			if (reached[need->member])
				continue;
			reached[need->member] = true;
			trails[need->member] = (struct trail){ *from, need };
			queue.at[queue.count++] = need->member;
		}
	}
	return trails;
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
