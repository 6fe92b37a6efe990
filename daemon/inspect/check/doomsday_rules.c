/* Rules that Doomsday 2.3 cannot follow, though it knows their keys. */
#include "daemon/inspect/check/doomsday.h"

#include "daemon/order/order.h"
#include "daemon/order/state/match.h"

enum load_state { LOAD_BEGUN, LOAD_FINISHED, LOAD_FAILED };
/* Each cycle costs its length, so only the first few from one pack are looked at. */
enum { CYCLES_EXAMINED = 16, CYCLE_STEPS_SHOWN = 8 };

/* Doomsday takes each item of a list, or a whole text, for one spec. */
static void check_separators(struct checker *checker, const struct pack *pack, enum rule_kind kind,
                             struct arena *scratch)
{
	const struct info_value *value = info_find(&pack->info, rule_key(kind));
	if (!value || value->flags & INFO_SCRIPT ||
	    (kind != RULE_REQUIRES && !(value->flags & INFO_LIST)))
		return;
	for (size_t i = 0; i < value->count; i++) {
		/* A comment reads as further alternatives, which does no harm. */
		const char *item = without_comment(scratch, value->items[i]);
		const text_list specs = specs_split(scratch, item);
		const char *bar = strchr(item, '|');
		if (specs.count != 1 || strcmp(specs.at[0], item) != 0)
			DOOMSDAY_WARN(checker, pack, info_item_origin(value, i),
			              "Doomsday takes all of '%s' for one spec; write a "
			              "list, as in %s <a.b, c.d>",
			              item, value->key);
		else if (bar && bar > item && (bar[-1] != ' ' || bar[strspn(bar, "|")] != ' '))
			DOOMSDAY_WARN(checker, pack, info_item_origin(value, i),
			              "Doomsday separates alternatives only at spaces; put spaces "
			              "around '|'");
	}
}

static void check_spelling(struct checker *checker, const struct pack *pack,
                           const struct rule *rule)
{
	const struct term *term = rule->spec.terms;
	const char *word = term->word.text;
	const struct pack_run copies = catalog_copies(checker->catalog, &term->word);
	if (!copies.count && is_pack_name(word, strlen(word)))
		DOOMSDAY_WARN(checker, pack, rule->origin,
		              "'%s' is a file's name, which Doomsday does not take for an id; "
		              "leave out '.pack'",
		              word);
	if (copies.count && rule->kind <= RULE_EXTRAS && strcmp(copies.at[0]->id.text, word) != 0)
		DOOMSDAY_WARN(checker, pack, rule->origin,
		              "Doomsday minds letter case, and does not find '%s'; write %s", word,
		              copies.at[0]->id.text);
}

/* The best copy of the first alternative that is an id; NULL if Doomsday finds none. */
static const struct pack *loaded_by(const struct catalog *catalog, const struct rule *rule,
                                    struct arena *scratch)
{
	for (size_t i = 0; i < rule->spec.count; i++) {
		const struct term *term = &rule->spec.terms[i];
		if (term->bound_count || term_match(catalog, term).is_alias)
			continue;
		const pack_array candidates =
			spec_candidates(scratch, catalog, &(struct spec){ "", term, 1 });
		if (candidates.count)
			return candidates.at[0];
	}
	return NULL;
}

/* A pack that is being loaded, and how many of its rules have been followed. */
struct load_frame {
	const struct pack *pack;
	size_t followed;
};

typedef LIST(struct load_frame) load_stack;

/* A cycle of only 'requires' is an error of our own. */
static void report_cycle(struct checker *checker, const load_stack *stack, const struct pack *again,
                         struct arena *scratch)
{
	size_t first = stack->count - 1;
	while (stack->at[first].pack != again)
		first--;
	const struct load_frame *blamed = NULL;
	text_list steps = { 0 };
	for (const struct load_frame *frame = stack->at + first; frame < stack->at + stack->count;
	     frame++) {
		const struct rule *rule = &frame->pack->rules.at[frame->followed - 1];
		if (!blamed && rule->kind == RULE_RECOMMENDS)
			blamed = frame;
		LIST_ADD(scratch, &steps,
		         steps.count >= CYCLE_STEPS_SHOWN
		                 ? ""
		                 : arena_printf(scratch, "%s %s %s", frame->pack->id.text,
		                                rule_key(rule->kind), rule->spec.text));
	}
	if (blamed)
		DOOMSDAY_WARN(checker, blamed->pack,
		              blamed->pack->rules.at[blamed->followed - 1].origin,
		              "Doomsday crashes on these rules, as it loads what a pack recommends "
		              "before the pack: %s; remove one of them",
		              texts_join(scratch, &steps, ", ", CYCLE_STEPS_SHOWN));
}

static uint32_t *load_state_of(struct checker *checker, const struct pack *pack)
{
	return map_slot(checker->arena, &checker->doomsday->load_states, pack->site.path,
	                hash_text(pack->site.path));
}

/* Loads `start` as Doomsday does: depth first, and a pack counts as loaded only after all that it
 * requires and recommends. So coming back to one that has begun recurses until the stack ends.
 * A rule that it cannot meet, such as a range or an alias, fails the load before it gets further.
 */
static void check_recursion(struct checker *checker, const struct pack *start,
                            struct arena *scratch)
{
	if (!start->rules.count || *load_state_of(checker, start) != MAP_NONE)
		return;
	*load_state_of(checker, start) = LOAD_BEGUN;
	load_stack stack = { 0 };
	LIST_ADD(scratch, &stack, (struct load_frame){ start, 0 });
	for (unsigned cycles = 0; stack.count;) {
		struct load_frame *top = &stack.at[stack.count - 1];
		const struct pack *pack = top->pack;
		if (top->followed == pack->rules.count ||
		    pack->rules.at[top->followed].kind > RULE_RECOMMENDS) {
			*load_state_of(checker, pack) = LOAD_FINISHED;
			stack.count--;
			continue;
		}
		const struct pack *next =
			loaded_by(checker->catalog, &pack->rules.at[top->followed++], scratch);
		const uint32_t state = next ? *load_state_of(checker, next) : LOAD_FAILED;
		if (state == LOAD_FAILED) {
			while (stack.count)
				*load_state_of(checker, stack.at[--stack.count].pack) = LOAD_FAILED;
		} else if (state == LOAD_BEGUN && cycles++ < CYCLES_EXAMINED) {
			report_cycle(checker, &stack, next, scratch);
		} else if (state == MAP_NONE) {
			*load_state_of(checker, next) = LOAD_BEGUN;
			LIST_ADD(scratch, &stack, (struct load_frame){ next, 0 });
		}
	}
}

void check_doomsday_rules(struct checker *checker, const struct pack *pack, struct arena *scratch)
{
	for (unsigned kind = RULE_REQUIRES; kind <= RULE_EXTRAS; kind++)
		check_separators(checker, pack, (enum rule_kind)kind, scratch);
	LIST_EACH (rule, &pack->rules)
		check_spelling(checker, pack, rule);
	check_recursion(checker, pack, scratch);
}
