/* Applying patches. A patched record keeps the pack's site and Info, so its files, hash and
 * metadata are as they were. */
#include "daemon/index/pack/patch.h"

#include <string.h>

bool patch_matches(const struct patch *patch, const struct pack *pack)
{
	return !pack->invalid && spec_takes(&patch->target.spec, &pack->id, &pack->version);
}

/* As everywhere, "a_1" is both that name and version 1 of "a". */
const struct patch_item *patches_provider(const struct patches *patches, const struct spec *spec)
{
	static const struct version none;
	LIST_EACH (item, &patches->provided) {
		const struct term *own = item->spec.terms;
		if (spec_takes(spec, &own->word,
		               own->bound_count ? &own->bounds->version : &none) ||
		    (own->stem.text && spec_takes(spec, &own->stem, &own->exact->version)))
			return item;
	}
	return NULL;
}

struct patcher {
	struct arena *arena;
	const struct patches *patches;
	LIST(const struct patch *) matching;
	LIST(struct rule) rules;
	patch_item_list aliases;
	text_list notes;
};

static void note(struct patcher *patcher, const struct patch_item *item, const char *change,
                 const char *key, const char *text)
{
	struct arena *arena = patcher->arena;
	LIST_ADD(arena, &patcher->notes,
	         arena_printf(arena, "%s: %s '%s %s'", origin_text(arena, "", item->origin), change,
	                      key, text));
}

static const struct patch_item *find_drop(const struct patcher *patcher, const struct rule *rule)
{
	LIST_EACH (patch, &patcher->matching)
		LIST_EACH (drop, &(*patch)->drops)
			if (spec_names(&rule->spec, &drop->spec.terms->word))
				return drop;
	return NULL;
}

/* Leaves out a dependency that 'provided' meets. */
static void add_rule(struct patcher *patcher, const struct rule *rule)
{
	const struct patch_item *provider =
		rule->kind <= RULE_EXTRAS ? patches_provider(patcher->patches, &rule->spec) : NULL;
	if (provider)
		note(patcher, provider, "the game meets", rule_key(rule->kind), rule->spec.text);
	else
		LIST_ADD(patcher->arena, &patcher->rules, *rule);
}

static void patch_rules(struct patcher *patcher, const struct pack *pack, enum rule_kind kind)
{
	LIST_EACH (rule, &pack->rules) {
		const struct patch_item *drop =
			rule->kind == kind ? find_drop(patcher, rule) : NULL;
		if (drop)
			note(patcher, drop, "a patch drops", rule_key(kind), rule->spec.text);
		else if (rule->kind == kind)
			add_rule(patcher, rule);
	}
	LIST_EACH (patch, &patcher->matching) {
		LIST_EACH (item, &(*patch)->rules[kind]) {
			note(patcher, item, "a patch adds", rule_key(kind), item->spec.text);
			add_rule(patcher, &(struct rule){ kind, item->spec, item->origin });
		}
	}
}

static void add_alias(struct pack *pack, const struct patch_item *alias)
{
	struct arena *arena = &pack->arena;
	const struct name name = name_of(arena, arena_text(arena, alias->spec.text));
	LIST_EACH (offer, &pack->offers)
		if (name_same(&offer->name, &name))
			return;
	const struct origin origin = { arena_text(arena, alias->origin.file), alias->origin.line };
	if (!name_same(&pack->id, &name))
		LIST_ADD(arena, &pack->offers, (struct offer){ NAME_ALIAS, name, origin });
}

/* The record may outlive the settings, so it gets its own copy of what comes from them. */
static const struct pack *make_record(const struct patcher *patcher, const struct pack *unpatched)
{
	struct pack *pack = pack_derive(patcher->arena, unpatched);
	struct arena *arena = &pack->arena;
	pack->patch_notes = texts_copy(arena, &patcher->notes);
	pack->rules.at =
		arena_copy(arena, patcher->rules.at, patcher->rules.count, sizeof *pack->rules.at);
	pack->rules.count = pack->rules.room = patcher->rules.count;
	LIST_EACH (rule, &pack->rules) {
		if (is_from_patch(rule)) {
			spec_parse(arena, rule->spec.text, &rule->spec);
			rule->origin.file = arena_text(arena, rule->origin.file);
		}
	}
	LIST_EACH (alias, &patcher->aliases)
		add_alias(pack, alias);
	return pack;
}

const struct pack *pack_patched(struct arena *arena, const struct patches *patches,
                                const struct pack *pack)
{
	const struct pack *unpatched = pack_unpatched(pack);
	struct patcher patcher = { .arena = arena, .patches = patches };
	LIST_EACH (patch, &patches->blocks)
		if (patch_matches(patch, unpatched))
			LIST_ADD(arena, &patcher.matching, patch);
	bool is_affected = patcher.matching.count;
	for (size_t i = 0; patches->provided.count && i < unpatched->rules.count; i++)
		is_affected |= patches_provider(patches, &unpatched->rules.at[i].spec) != NULL;
	if (!is_affected)
		return unpatched;
	for (enum rule_kind kind = RULE_REQUIRES; kind <= RULE_LOAD_BEFORE; kind++)
		patch_rules(&patcher, unpatched, kind);
	LIST_EACH (patch, &patcher.matching) {
		LIST_EACH (alias, &(*patch)->aliases) {
			note(&patcher, alias, "a patch adds", "alias", alias->spec.text);
			LIST_ADD(arena, &patcher.aliases, *alias);
		}
	}
	if (texts_same(&patcher.notes, &pack->patch_notes))
		return pack;
	return patcher.notes.count ? make_record(&patcher, unpatched) : unpatched;
}
