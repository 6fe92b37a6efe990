/* Rules that Doomsday 2.3 cannot follow, though it knows their keys. */
#include "daemon/inspect/check/doomsday.h"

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
			checker_warn(checker, pack, info_item_origin(value, i),
			             "Doomsday takes all of '%s' for one spec; write a "
			             "list, as in %s <a.b, c.d>",
			             item, value->key);
		else if (bar && bar > item && (bar[-1] != ' ' || bar[strspn(bar, "|")] != ' '))
			checker_warn(checker, pack, info_item_origin(value, i),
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
		checker_warn(checker, pack, rule->origin,
		             "'%s' is a file's name, which Doomsday does not take for an id; "
		             "leave out '.pack'",
		             word);
	if (copies.count && rule->kind <= RULE_EXTRAS && strcmp(copies.at[0]->id.text, word) != 0)
		checker_warn(checker, pack, rule->origin,
		             "Doomsday minds letter case, and does not find '%s'; write %s", word,
		             copies.at[0]->id.text);
}

void check_doomsday_rules(struct checker *checker, const struct pack *pack, struct arena *scratch)
{
	for (unsigned kind = RULE_REQUIRES; kind <= RULE_EXTRAS; kind++)
		check_separators(checker, pack, (enum rule_kind)kind, scratch);
	LIST_EACH (rule, &pack_unpatched(pack)->rules)
		check_spelling(checker, pack, rule);
}
