#include "daemon/store/effects.h"

#include "daemon/index/catalog/mods.h"
#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/state/index.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"

#include <string.h>

enum { MOST_ABSENT_NAMED = 3, MOST_ADVISED = 3 };

struct effects {
	struct arena *arena;
	struct messages *messages;
	const struct snapshot *before;
	const struct catalog *catalog; /* as it will be */
	struct state order;            /* bound to that */
	pack_array installed;          /* as they will be named */
	struct map added;              /* paths */
	struct map lost_names;         /* the keys that the removed packs had */
};

static bool is_removed(const struct root_change *change, const char *path, struct arena *arena)
{
	while (path[1] && !map_has(&change->removed, path))
		path = path_parent(arena, path);
	return path[1];
}

static void add_mod_file(struct arena *arena, entry_list *files, const struct pack *pack)
{
	if (is_mod_file(pack))
		LIST_ADD(arena, files,
		         (struct entry){ .name = pack->site.path, .type = ENTRY_FILE });
}

/* `pack` as it is named among the files that have `stems`: av.deh is av only while it is alone. */
static const struct pack *named_among(const struct effects *effects, const struct map *stems,
                                      const struct pack *pack)
{
	if (!is_mod_file(pack))
		return pack;
	struct arena *arena = effects->arena;
	struct pack_site site = pack->site;
	const bool keeps_suffix =
		mod_keeps_suffix(stems, effects->before->catalog->config.formats, site.path, arena);
	site.name = mod_pack_name(arena, path_name(site.path), keeps_suffix);
	return same_text(site.name, pack->site.name)
	               ? pack
	               : arena_own_pack(arena, pack_create(arena, &site, &pack->info));
}

/* Gives the new files, and those of the same stems that stay, the ids that they will have. */
static void predict_stems(struct effects *effects, const struct root_change *change,
                          pack_array *dropped, pack_array *added)
{
	struct arena *arena = effects->arena;
	const struct catalog *now = effects->before->catalog;
	pack_array staying = { 0 };
	entry_list files = { 0 };
	for (size_t i = 0; i < now->packs.count; i++)
		if (is_mod_file(now->packs.at[i]) &&
		    !is_removed(change, now->packs.at[i]->site.path, arena))
			LIST_ADD(arena, &staying, now->packs.at[i]);
	LIST_EACH (pack, &staying)
		add_mod_file(arena, &files, *pack);
	LIST_EACH (pack, &change->added)
		add_mod_file(arena, &files, *pack);
	const struct map stems = mod_stems(now->config.formats, &files, arena);
	LIST_EACH (pack, &change->added)
		LIST_ADD(arena, &effects->installed,
		         pack_patched(arena, &now->config.patches,
		                      named_among(effects, &stems, *pack)));
	LIST_EACH (pack, &effects->installed)
		LIST_ADD(arena, added, *pack);
	LIST_EACH (old, &staying) {
		const struct pack *pack = named_among(effects, &stems, *old);
		if (name_same(&pack->id, &(*old)->id))
			continue;
		LIST_ADD(arena, dropped, *old);
		LIST_ADD(arena, added, pack_patched(arena, &now->config.patches, pack));
		map_add(arena, &effects->lost_names, (*old)->id.key);
		messages_printf(effects->messages, "stem",
		                "the id of %s is %s now, not %s: of files with one stem, only one "
		                "is named by it%s",
		                pack->site.path, pack->id.text, (*old)->id.text,
		                snapshot_has_loaded(effects->before, *old)
		                        ? arena_printf(arena, "\n  try: packctl load %s",
		                                       shell_word(arena, pack->id.text))
		                        : "");
	}
}

static void predict(struct effects *effects, const struct root_change *change)
{
	struct arena *arena = effects->arena;
	const struct catalog *now = effects->before->catalog;
	pack_array dropped = { 0 }, added = { 0 };
	for (size_t i = 0; i < now->packs.count; i++) {
		const struct pack *pack = now->packs.at[i];
		if (!is_removed(change, pack->site.path, arena))
			continue;
		LIST_ADD(arena, &dropped, pack);
		map_add(arena, &effects->lost_names, pack->id.key);
		LIST_EACH (offer, &pack->offers)
			map_add(arena, &effects->lost_names, offer->name.key);
	}
	LIST_EACH (pack, &change->added)
		map_add(arena, &effects->added, (*pack)->site.path);
	predict_stems(effects, change, &dropped, &added);
	effects->catalog = catalog_create(now, &dropped, &added, &now->config);
	arena_own_catalog(arena, effects->catalog);
	effects->order = state_bind(arena, &effects->before->order, effects->catalog);
}

static bool is_installed(struct arena *arena, const struct catalog *catalog,
                         const struct spec *spec)
{
	return spec_candidates(arena, catalog, spec).count > 0;
}

static bool names_a_lost_pack(const struct effects *effects, const struct spec *spec)
{
	for (const struct term *term = spec->terms; term < spec->terms + spec->count; term++)
		if (map_has(&effects->lost_names, term->word.key) ||
		    (term->stem.text && map_has(&effects->lost_names, term->stem.key)))
			return true;
	return false;
}

/* After the first few specs, the messages share a kind, so that they are folded. */
static void tell_absent_requirements(struct effects *effects, const pack_array *added)
{
	struct arena *arena = effects->arena;
	struct map named = { 0 };
	LIST_EACH (pack, added) {
		LIST_EACH (rule, &(*pack)->rules) {
			const char *spec = rule->spec.text;
			if (rule->kind != RULE_REQUIRES ||
			    is_installed(arena, effects->catalog, &rule->spec))
				continue;
			if (named.count < MOST_ABSENT_NAMED)
				map_add(arena, &named, spec);
			messages_printf(
				effects->messages,
				arena_printf(arena, "absent %s", map_has(&named, spec) ? spec : ""),
				"%s requires %s, which is not installed\n"
				"  try: packctl install FILE, for a file that has it",
				(*pack)->id.text, spec);
		}
	}
}

/* One message for each rule as it is written, with the packs that have it. */
struct lost_rule {
	const char *text;
	text_list packs;
};

static void tell_lost_dependencies(struct effects *effects)
{
	struct arena *arena = effects->arena;
	LIST(struct lost_rule) lost = { 0 };
	struct map by_text = { 0 };
	for (size_t i = 0; effects->lost_names.count && i < effects->catalog->packs.count; i++) {
		const struct pack *pack = effects->catalog->packs.at[i];
		LIST_EACH (rule, &pack->rules) {
			const bool is_new = map_has(&effects->added, pack->site.path);
			if (rule->kind > RULE_RECOMMENDS || pack->invalid || is_new ||
			    !names_a_lost_pack(effects, &rule->spec) ||
			    is_installed(arena, effects->catalog, &rule->spec) ||
			    !is_installed(arena, effects->before->catalog, &rule->spec))
				continue;
			const char *text = arena_printf(arena, "%s %s", rule_verb(rule->kind),
			                                rule->spec.text);
			size_t at = map_find(&by_text, text);
			if (at >= lost.count) {
				at = lost.count;
				*map_at(arena, &by_text, text) = (uint32_t)at;
				LIST_ADD(arena, &lost, (struct lost_rule){ .text = text });
			}
			text_list *packs = &lost.at[at].packs;
			LIST_ADD(arena, packs, pack_label(arena, pack));
		}
	}
	LIST_EACH (rule, &lost)
		messages_printf(effects->messages, rule->text,
		                "%s%s %s, which is no longer installed",
		                rule->packs.count > 1 ? "each of " : "",
		                texts_join(arena, &rule->packs, ", ", MOST_NAMED), rule->text);
}

static bool was_broken(struct state_index *before, uint32_t member, const struct rule *rule)
{
	const struct pack *pack = before->state->members.at[member].pack;
	if (!pack)
		return false;
	LIST_EACH (old, &pack->rules)
		if (old->kind == rule->kind && strcmp(old->spec.text, rule->spec.text) == 0)
			return rule_offender(before, member, old) != MAP_NONE;
	return false;
}

static void tell_broken_order(struct effects *effects)
{
	struct arena *arena = effects->arena;
	struct state_index before =
		index_state(arena, effects->before->catalog, &effects->before->order);
	struct state_index after = index_state(arena, effects->catalog, &effects->order);
	for (uint32_t i = 0; i < effects->order.members.count; i++) {
		const struct pack *pack = effects->order.members.at[i].pack;
		for (size_t k = 0; pack && k < pack->rules.count; k++) {
			const struct rule *rule = &pack->rules.at[k];
			/* A requirement that nothing installed meets has its own message. */
			if (rule_offender(&after, i, rule) == MAP_NONE ||
			    was_broken(&before, i, rule) ||
			    (rule->kind == RULE_REQUIRES &&
			     !is_installed(arena, effects->catalog, &rule->spec)))
				continue;
			messages_printf(effects->messages, pack->id.key,
			                "%s is loaded and %s %s, which the load order now breaks; "
			                "packctl check says how to mend it",
			                pack_label(arena, pack), rule_verb(rule->kind),
			                rule->spec.text);
		}
	}
}

/* Returns whether any member is served by another copy than before. */
static bool tell_switches(struct effects *effects)
{
	struct arena *arena = effects->arena;
	bool any = false;
	for (size_t i = 0; i < effects->order.members.count; i++) {
		const struct pack *was = effects->before->order.members.at[i].pack;
		const struct pack *now = effects->order.members.at[i].pack;
		any |= was != now;
		if (was && !now)
			messages_printf(effects->messages, was->id.key,
			                "%s is in the load order, and is missing now",
			                pack_label(arena, was));
		else if (now && !was)
			messages_printf(effects->messages, "back",
			                "%s was missing, and is loaded again",
			                pack_label(arena, now));
		else if (now && strcmp(was->version_text, now->version_text) != 0)
			messages_printf(effects->messages, "switch",
			                "%s %s is loaded now, in place of %s", now->id.text,
			                now->version_text, was->version_text);
	}
	return any;
}

static const char *advise_switch(const struct effects *effects, const char *spec)
{
	const struct state saved =
		state_bind(effects->arena, &effects->before->saved, effects->catalog);
	const struct situation after = { effects->catalog, &saved, &effects->order,
		                         effects->before->holdings.holds };
	return advise_load(effects->arena, &after, spec);
}

static void tell_not_loaded(struct effects *effects, const pack_array *added)
{
	size_t advised = 0;
	struct arena *arena = effects->arena;
	const struct state_index members = index_state(arena, effects->catalog, &effects->order);
	LIST_EACH (each, added) {
		const struct pack *pack = *each;
		const uint32_t member =
			pack->site.depth ? MAP_NONE : index_find(&members, &pack->id);
		const struct pack *loaded =
			member == MAP_NONE ? NULL : effects->order.members.at[member].pack;
		if (!loaded || map_has(&effects->added, loaded->site.path))
			continue;
		const char *spec = arena_printf(arena, "%s=%s", pack->id.text, pack->version_text);
		const bool is_other_version =
			version_compare(&loaded->version, &pack->version) != 0;
		messages_printf(effects->messages, "stays", "%s %s stays loaded, from %s%s",
		                loaded->id.text, loaded->version_text, loaded->site.path,
		                is_other_version && advised++ < MOST_ADVISED
		                        ? advise_switch(effects, spec)
		                        : "");
	}
}

void effects_describe(const struct snapshot *snapshot, const struct root_change *change,
                      struct messages *messages)
{
	struct effects effects = { .arena = messages->arena,
		                   .messages = messages,
		                   .before = snapshot };
	predict(&effects, change);
	if (tell_switches(&effects))
		tell_broken_order(&effects);
	tell_lost_dependencies(&effects);
	tell_not_loaded(&effects, &effects.installed);
	tell_absent_requirements(&effects, &effects.installed);
}

void root_change_add(struct arena *arena, struct root_change *change, const pack_array *packs,
                     const char *path, unsigned root)
{
	map_add(arena, &change->removed, path);
	LIST_EACH (pack, packs) {
		const size_t old_length = strlen(packs->at[0]->site.path), length = strlen(path);
		struct pack_site site = (*pack)->site;
		site.path = arena_printf(arena, "%s%s", path, site.path + old_length);
		site.disk_length = length;
		site.parent_length =
			site.parent_length ? site.parent_length - old_length + length : 0;
		site.root = root;
		LIST_ADD(arena, &change->added,
		         arena_own_pack(arena, pack_create(arena, &site, &(*pack)->info)));
	}
}
