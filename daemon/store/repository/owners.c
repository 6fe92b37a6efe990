#include "daemon/store/repository/owners.h"

#include "libpack/common/glob.h"

#include <string.h>

bool owners_open(struct repo_job *job, const struct catalog *catalog, const char *from,
                 enum head_policy policy, struct owners *owners)
{
	const struct config *config = &catalog->config;
	*owners = (struct owners){ job->report->arena, .catalog = catalog };
	const struct repository_config *named =
		from ? config_repository(config, from, job->report) : NULL;
	if ((from && !named) || !repositories_open(job, config, policy, &owners->repositories))
		return false;
	if (named)
		owners->from = &owners->repositories.at[named - config->repositories.at];
	for (size_t i = config->roots.count; i-- > 0;)
		if (!sources_read(config->roots.at[i], &owners->sources, job->report))
			return false;
	return true;
}

static const struct repository *claimant_of(const struct owners *owners, const char *key)
{
	LIST_EACH (repository, &owners->repositories)
		LIST_EACH (glob, &repository->config->packs)
			if (glob_match(*glob, key))
				return repository;
	return NULL;
}

bool repository_may_have(const struct owners *owners, const struct repository *repository,
                         const char *key)
{
	const struct repository *claimant = claimant_of(owners, key);
	return claimant ? claimant == repository : !repository->config->packs.count;
}

bool repository_lists(const struct owners *owners, const struct repository *repository,
                      const char *key)
{
	return repository_may_have(owners, repository, key) &&
	       lookup_id(owners->arena, &repository->index, key).count;
}

bool is_named_from(const struct owners *owners, const char *key)
{
	if (!owners->from || !repository_lists(owners, owners->from, key))
		return false;
	LIST_EACH (glob, &owners->named_globs)
		if (glob_match(*glob, key))
			return true;
	char *prefix = arena_text(owners->arena, key);
	for (char *dot; !map_has(&owners->named, prefix); *dot = '\0')
		if (!(dot = strrchr(prefix, '.')))
			return false;
	return true;
}

static const struct source *source_of(const struct owners *owners, const struct pack *pack)
{
	const char *root = owners->catalog->config.roots.at[pack->site.root];
	return is_in_fetched(root, pack->site.path) ? sources_find(&owners->sources, pack->id.key)
	                                            : NULL;
}

static const struct repository *with_identity(const struct owners *owners, const char *identity,
                                              const char *key)
{
	LIST_EACH (repository, &owners->repositories)
		if (strcmp(repository->identity, identity) == 0 &&
		    repository_may_have(owners, repository, key))
			return repository;
	return NULL;
}

const struct repository *source_repository(const struct owners *owners, const struct pack *pack)
{
	const struct source *source = source_of(owners, pack);
	return source ? with_identity(owners, source->identity, pack->id.key) : NULL;
}

struct owner owner_of(const struct owners *owners, const struct name *id)
{
	struct arena *arena = owners->arena;
	const struct pack_run copies = catalog_copies(owners->catalog, id);
	const struct pack *own = NULL;
	const struct source *source = NULL;
	for (size_t i = 0; i < copies.count; i++) {
		const struct source *found = source_of(owners, copies.at[i]);
		source = found ? found : source;
		own = found || own ? own : copies.at[i];
	}
	const bool named = is_named_from(owners, id->key);
	if (own && !named && !(source && source->is_beside_own))
		return (struct owner){ .reason = arena_printf(arena, "%s is your own pack, at %s",
			                                      id->text, own->site.path) };
	struct owner owner = { claimant_of(owners, id->key), .is_beside_own = own != NULL };
	if (!owner.repository && named) {
		owner.repository = owners->from;
	} else if (!owner.repository && source) {
		owner.repository = with_identity(owners, source->identity, id->key);
		owner.reason = arena_printf(
			arena, "%s was fetched from %s%s", id->text, source->name,
			owner.repository ? "" : ", which packd.conf no longer has for it");
		return owner;
	}
	LIST_EACH (repository, &owners->repositories)
		if (!owner.repository && repository_lists(owners, repository, id->key))
			owner.repository = repository;
	if (owner.repository)
		owner.reason = arena_printf(arena, "%s belongs to the repository %s", id->text,
		                            owner.repository->config->name);
	return owner;
}

const char *file_withheld(const struct owners *owners, const struct repository *repository,
                          const entry_array *entries)
{
	struct arena *arena = owners->arena;
	LIST_EACH (entry, entries) {
		const struct name id = name_of(arena, entry->id);
		const struct owner owner = owner_of(owners, &id);
		if (owner.repository != repository)
			return arena_printf(arena, "%s %s of %s is not taken: it holds %s, and %s",
			                    entries->at[0].id, entries->at[0].version,
			                    repository->config->name, entry->id,
			                    owner.reason
			                            ? owner.reason
			                            : "its 'packs' in packd.conf leave that out");
	}
	return NULL;
}

const char *id_withheld(const struct owners *owners, const struct name *id)
{
	struct arena *arena = owners->arena;
	const struct owner owner = owner_of(owners, id);
	LIST_EACH (repository, &owners->repositories) {
		const char *name = repository->config->name;
		if (repository == owner.repository ||
		    !lookup_id(arena, &repository->index, id->key).count)
			continue;
		if (!repository_may_have(owners, repository, id->key))
			return arena_printf(
				arena,
				"%s has %s, but 'packs' in packd.conf does not take it from there",
				name, id->text);
		return arena_printf(arena, "%s, so that of %s is not taken without --from %s",
		                    owner.reason, name, name);
	}
	return NULL;
}
