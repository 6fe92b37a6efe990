#include "daemon/store/repository/candidates.h"

#include "daemon/store/repository/describe.h"
#include "libpack/common/glob.h"

/* Who wants a name: the user, or a pack of `repository`, which is NULL for the user's own. */
struct asker {
	bool is_user;
	const struct repository *repository;
};

static bool is_new(struct candidates *candidates, const char *key)
{
	return map_add(candidates->owners->arena, &candidates->seen, key);
}

static void withhold(struct candidates *candidates, const char *reason)
{
	if (reason && is_new(candidates, reason))
		LIST_ADD(candidates->owners->arena, &candidates->withheld, reason);
}

static void reach_local(struct candidates *candidates, struct pack_run packs)
{
	for (size_t i = 0; i < packs.count; i++)
		if (is_new(candidates, packs.at[i]->site.path))
			LIST_ADD(
				candidates->owners->arena, &candidates->queue,
				(struct reached){ packs.at[i], source_repository(candidates->owners,
			                                                         packs.at[i]) });
}

static bool is_on_disk(const struct owners *owners, const struct repository *repository,
                       const struct index_entry *entry)
{
	const struct name id = name_of(owners->arena, entry->id);
	const struct pack_run copies = catalog_copies(owners->catalog, &id);
	for (size_t i = 0; i < copies.count; i++)
		if (!copies.at[i]->invalid &&
		    strcmp(copies.at[i]->version_text, entry->version) == 0 &&
		    (!is_named_from(owners, id.key) ||
		     source_repository(owners, copies.at[i]) == repository))
			return true;
	return false;
}

const char *row_key(struct arena *arena, const struct repository *repository, uint32_t row)
{
	return arena_printf(arena, "%s#%u", repository->config->name, row);
}

/* A path tells one copy from all others, but the files of two versions may have one name. */
static const char *unique_path(struct candidates *candidates, const struct remote_file *file)
{
	struct arena *arena = candidates->owners->arena;
	const char *name = file->entries.at[0].file.name;
	const char *path = arena_path(arena, file->repository->config->name, name);
	return is_new(candidates, path)
	               ? path
	               : arena_path(arena, row_key(arena, file->repository, file->row), name);
}

static void add_file(struct candidates *candidates, struct remote_file file)
{
	const struct owners *owners = candidates->owners;
	struct arena *arena = owners->arena;
	const char *reason = file_withheld(owners, file.repository, &file.entries);
	withhold(candidates, reason);
	if (reason || is_on_disk(owners, file.repository, file.entries.at))
		return;
	if (!candidates->scratch)
		candidates->scratch = arena_child(arena);
	const char *path = unique_path(candidates, &file);
	const pack_array packs = entries_records(arena, candidates->scratch, &file.entries, path,
	                                         (unsigned)owners->catalog->config.roots.count);
	arena_reset(candidates->scratch);
	LIST_EACH (pack, &packs) {
		*pack = pack_patched(arena, &owners->catalog->config.patches, *pack);
		if (map_has(&candidates->banned, (*pack)->id.key))
			continue;
		*map_at(arena, &candidates->file_of, (*pack)->site.path) =
			(uint32_t)candidates->files.count;
		LIST_ADD(arena, &candidates->packs, *pack);
		LIST_ADD(arena, &candidates->queue, (struct reached){ *pack, file.repository });
	}
	LIST_ADD(arena, &candidates->files, file);
}

static void note_yanked(struct candidates *candidates, const struct repository *repository,
                        const struct index_entry *entry)
{
	const struct owners *owners = candidates->owners;
	const struct name id = name_of(owners->arena, entry->id);
	const struct pack_run copies = catalog_copies(owners->catalog, &id);
	for (size_t i = 0; i < copies.count; i++) {
		const struct pack *pack = copies.at[i];
		if (strstr(pack->site.path, arena_printf(owners->arena, "/%s", entry->file.name)) &&
		    strcmp(pack->version_text, entry->version) == 0 &&
		    source_repository(owners, pack) == repository) {
			LIST_ADD(owners->arena, &candidates->yanked, pack->site.path);
			LIST_ADD(owners->arena, &candidates->yank_texts,
			         entry_yank_text(owners->arena, entry));
		}
	}
}

static void reach_rows(struct candidates *candidates, const struct repository *repository,
                       row_list rows, const struct bound *exact, bool is_user)
{
	struct arena *arena = candidates->owners->arena;
	LIST_EACH (row, &rows) {
		if (map_has(&candidates->seen, row_key(arena, repository, *row)))
			continue;
		struct remote_file file = { .repository = repository };
		file.entries = lookup_file(arena, &repository->index, *row, &file.row);
		if (*row - file.row >= file.entries.count)
			continue;
		const struct index_entry *entry = &file.entries.at[*row - file.row];
		if (entry->file.yanked) {
			const struct version version = entry_version(arena, entry);
			note_yanked(candidates, repository, entry);
			const bool is_meant = exact && bounds_allow(exact, 1, &version);
			candidates->has_exact_rule |= is_meant && !is_user;
			if (!is_meant || !(is_user || candidates->obeys_exact_rules)) {
				withhold(candidates, entry_yank_text(arena, entry));
				continue;
			}
		}
		for (uint32_t i = 0; i < file.entries.count; i++)
			is_new(candidates, row_key(arena, repository, file.row + i));
		add_file(candidates, file);
	}
}

static void reach_providers(struct candidates *candidates, const struct name *name,
                            const struct bound *exact, struct asker asker)
{
	const struct owners *owners = candidates->owners;
	bool is_found = false;
	LIST_EACH (repository, &owners->repositories) {
		const row_list rows = lookup_offer(owners->arena, &repository->index, name->key);
		struct index_entry entry;
		if (!rows.count)
			continue;
		if (asker.is_user ? !is_found && (!owners->from || repository == owners->from)
		                  : repository == asker.repository) {
			reach_rows(candidates, repository, rows, exact, asker.is_user);
			is_found = true;
		} else if (lookup_entry(owners->arena, &repository->index, rows.at[0], &entry)) {
			withhold(candidates,
			         arena_printf(owners->arena,
			                      "%s of %s provides %s, but is taken for a pack from "
			                      "elsewhere only if you name it too",
			                      entry.id, repository->config->name, name->text));
		}
	}
}

static void reach_spec(struct candidates *candidates, const struct spec *spec, struct asker asker);

/* No index has an alias that a patch adds. */
static void reach_patched(struct candidates *candidates, const struct name *alias)
{
	struct arena *arena = candidates->owners->arena;
	LIST_EACH (patch, &candidates->owners->catalog->config.patches.blocks)
		LIST_EACH (item, &patch->aliases)
			if (spec_names(&item->spec, alias) &&
			    is_new(candidates,
			           arena_printf(arena, "patch %s", patch->target.spec.text)))
				reach_spec(candidates, &patch->target.spec,
				           (struct asker){ .is_user = true });
}

/* Returns whether the name is an id. */
static bool reach_name(struct candidates *candidates, const struct name *name,
                       const struct bound *exact, struct asker asker)
{
	const struct owners *owners = candidates->owners;
	struct arena *arena = owners->arena;
	const struct pack_run copies = catalog_copies(owners->catalog, name),
			      offers = catalog_offers(owners->catalog, name);
	const struct repository *owner = owner_of(owners, name).repository;
	/* An id comes before an alias, so another repository could otherwise capture one by using
	 * it as an id. */
	const bool is_alias =
		!asker.is_user && !copies.count && owner != asker.repository &&
		(offers.count || (asker.repository &&
	                          lookup_offer(arena, &asker.repository->index, name->key).count));
	const row_list rows =
		owner && !is_alias ? lookup_id(arena, &owner->index, name->key) : (row_list){ 0 };
	withhold(candidates, id_withheld(owners, name));
	reach_local(candidates, copies);
	reach_rows(candidates, owner, rows, exact, asker.is_user);
	if (copies.count || rows.count)
		return true;
	reach_local(candidates, offers);
	reach_patched(candidates, name);
	reach_providers(candidates, name, exact, asker);
	return false;
}

static void reach_spec(struct candidates *candidates, const struct spec *spec, struct asker asker)
{
	for (const struct term *term = spec->terms; term < spec->terms + spec->count; term++) {
		const struct bound *exact =
			term->bound_count == 1 && term->bounds->allowed == RELATION_EQUAL
				? term->bounds
				: NULL;
		const char *key = arena_printf(
			candidates->owners->arena, "%s<%s", exact ? spec->text : term->word.key,
			asker.repository ? asker.repository->config->name : "");
		if (((exact && spec->count > 1) || asker.is_user || is_new(candidates, key)) &&
		    !reach_name(candidates, &term->word, exact, asker) && term->stem.text)
			reach_name(candidates, &term->stem, term->exact, asker);
	}
}

void candidates_ask_id(struct candidates *candidates, const struct name *id)
{
	reach_name(candidates, id, NULL, (struct asker){ .is_user = true });
}

static void ask_glob(struct candidates *candidates, const char *glob)
{
	const struct owners *owners = candidates->owners;
	struct arena *arena = owners->arena;
	text_list start = { 0 };
	LIST_ADD(arena, &start, arena_slice(arena, glob, strcspn(glob, "*?[")));
	for (size_t i = 0; i < owners->catalog->packs.count; i++)
		if (glob_match(glob, owners->catalog->packs.at[i]->id.key))
			candidates_ask_id(candidates, &owners->catalog->packs.at[i]->id);
	LIST_EACH (repository, &owners->repositories) {
		const row_list rows = lookup_search(arena, &repository->index, &start);
		LIST_EACH (row, &rows) {
			struct index_entry entry;
			if (!lookup_entry(arena, &repository->index, *row, &entry))
				continue;
			const struct name id = name_of(arena, entry.id);
			if (glob_match(glob, id.key))
				candidates_ask_id(candidates, &id);
		}
	}
}

void candidates_ask(struct candidates *candidates, const char *text)
{
	struct arena *arena = candidates->owners->arena;
	struct spec spec;
	if (glob_has_wildcard(text))
		ask_glob(candidates, name_of(arena, text).key);
	else if (!spec_parse(arena, text, &spec))
		reach_spec(candidates, &spec, (struct asker){ .is_user = true });
}

const struct catalog *candidates_catalog(struct candidates *candidates)
{
	const struct catalog *local = candidates->owners->catalog;
	for (size_t i = 0; i < candidates->queue.count; i++) {
		const struct reached next = candidates->queue.at[i];
		LIST_EACH (rule, &next.pack->rules)
			if (rule->kind <=
			    (candidates->follows_extras ? RULE_EXTRAS : RULE_RECOMMENDS))
				reach_spec(candidates, &rule->spec,
				           (struct asker){ .repository = next.repository });
	}
	pack_array hidden = { 0 };
	LIST_EACH (each, &candidates->queue)
		if (candidates->hides_other_copies &&
		    each->repository != candidates->owners->from &&
		    !candidates_file(candidates, each->pack) &&
		    is_named_from(candidates->owners, each->pack->id.key))
			LIST_ADD(candidates->owners->arena, &hidden, each->pack);
	if (!candidates->packs.count && !hidden.count)
		return local;
	const struct catalog *catalog =
		catalog_create(local, &hidden, &candidates->packs, &local->config);
	arena_own_catalog(candidates->owners->arena, catalog);
	return catalog;
}

const struct remote_file *candidates_file(const struct candidates *candidates,
                                          const struct pack *pack)
{
	const uint32_t place = map_find(&candidates->file_of, pack->site.path);
	return place == MAP_NONE ? NULL : &candidates->files.at[place];
}

static bool names_id(struct arena *arena, const char *text, const struct name *id)
{
	struct spec spec;
	return !spec_parse(arena, text, &spec) && spec_names(&spec, id);
}

const struct pack *candidates_foreign_provider(const struct candidates *candidates,
                                               const struct state *state)
{
	const struct owners *owners = candidates->owners;
	const user_list *users = state_users(owners->arena, state);
	for (size_t i = 0; i < state->members.count; i++) {
		const struct member *member = &state->members.at[i];
		const struct remote_file *file =
			member->pack ? candidates_file(candidates, member->pack) : NULL;
		bool is_asked = !file || member->wants.count ||
		                catalog_copies(owners->catalog, &member->id).count;
		LIST_EACH (user, &users[i]) {
			const struct pack *pack = state->members.at[user->member].pack;
			if (is_asked || !pack)
				continue;
			const struct remote_file *its = candidates_file(candidates, pack);
			is_asked = (its ? its->repository : source_repository(owners, pack)) ==
			                   file->repository ||
			           names_id(owners->arena, user->need->spec, &member->id);
		}
		if (!is_asked)
			return member->pack;
	}
	return NULL;
}
