#include "daemon/store/repository/client.h"
#include "daemon/store/repository/owners.h"
#include "libpack/common/glob.h"

#include <string.h>

#define BLANKS " \t\n"

struct hit {
	const char *key;
	struct listed_pack pack;
};

static int compare_hits(const void *a, const void *b)
{
	return strcmp(((const struct hit *)a)->key, ((const struct hit *)b)->key);
}

static bool is_first_to_list(const struct owners *owners, const struct repository *repository,
                             const char *key)
{
	for (const struct repository *earlier = owners->repositories.at; earlier < repository;
	     earlier++)
		if (repository_lists(owners, earlier, key))
			return false;
	return repository_may_have(owners, repository, key);
}

bool repo_search(struct repo_job *job, const struct catalog *catalog, const char *text,
                 listed_array *found)
{
	struct arena *arena = job->report->arena;
	struct owners owners = { arena, .catalog = catalog };
	if (!catalog->config.repositories.count)
		return report_fail(
			job->report, PACK_ERROR_REFUSED,
			"this workspace has no repository to search\n"
			"  try: packctl repo add NAME URL, or packctl list, for the packs on disk");
	if (!repositories_open(job, &catalog->config, NEEDS_FRESH, &owners.repositories))
		return false;
	text_list words = { 0 };
	const char *folded = name_of(arena, text).key,
		   *glob = glob_has_wildcard(folded) && !strpbrk(folded, BLANKS) ? folded : NULL;
	for (const char *at = folded; *(at += strspn(at, BLANKS)) && !(glob && words.count);
	     at += strcspn(at, BLANKS))
		LIST_ADD(arena, &words, arena_slice(arena, at, strcspn(at, glob ? "*?[" : BLANKS)));
	LIST(struct hit) hits = { 0 };
	LIST_EACH (repository, &owners.repositories) {
		const row_list rows = lookup_search(arena, &repository->index, &words);
		LIST_EACH (row, &rows) {
			struct index_entry entry;
			const char *key = lookup_entry(arena, &repository->index, *row, &entry)
			                          ? name_of(arena, entry.id).key
			                          : NULL;
			if (key && (!glob || glob_match(glob, key)) &&
			    is_first_to_list(&owners, repository, key))
				LIST_ADD(arena, &hits,
				         (struct hit){ key,
				                       { entry.id, entry.version,
				                         repository->config->name, entry.title } });
		}
	}
	LIST_SORT(&hits, compare_hits);
	LIST_EACH (hit, &hits)
		LIST_ADD(arena, found, hit->pack);
	return true;
}
