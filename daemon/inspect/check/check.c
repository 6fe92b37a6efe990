#include "daemon/inspect/check/checker.h"

#include <stdlib.h>

/* The catalog's own record of a pack, which may have been read again from its path. */
static const struct pack *record_in(const struct catalog *catalog, const struct pack *pack)
{
	if (!catalog)
		return NULL;
	if (catalog->packs.count && bsearch(&pack, catalog->packs.at, catalog->packs.count,
	                                    sizeof *catalog->packs.at, compare_packs))
		return pack;
	const struct pack_run copies = catalog_copies(catalog, &pack->id);
	for (size_t i = 0; i < copies.count; i++)
		if (strcmp(copies.at[i]->site.path, pack->site.path) == 0)
			return copies.at[i];
	return NULL;
}

/* Takes each pack once, and makes a catalog that has them all. `outside` gets those that the
 * workspace does not have. */
static void gather_subjects(struct checker *checker, const struct catalog *catalog,
                            const pack_array *packs, struct map *paths, struct map *outside)
{
	struct arena *arena = checker->arena;
	pack_array dropped = { 0 }, added = { 0 };
	LIST_EACH (pack, packs) {
		const char *path = (*pack)->site.path;
		if (!map_add(arena, paths, path))
			continue;
		LIST_ADD(arena, &checker->subjects, *pack);
		const struct pack *known = record_in(catalog, *pack);
		if (!known)
			map_add(arena, outside, path);
		if (known && known != *pack)
			LIST_ADD(arena, &dropped, known);
		if (known != *pack)
			LIST_ADD(arena, &added, *pack);
	}
	checker->catalog = catalog;
	if (catalog && added.count == 0)
		return;
	struct catalog *larger =
		catalog_create(catalog, &dropped, &added, catalog ? &catalog->config : NULL);
	arena_own_catalog(arena, larger);
	checker->catalog = larger;
}

/* Each version of a pack may hold its own copy of a nested one. */
static bool in_different_parents(const struct pack *a, const struct pack *b)
{
	return a->site.prefix && b->site.prefix &&
	       (a->site.parent_length != b->site.parent_length ||
	        strncmp(a->site.path, b->site.path, a->site.parent_length) != 0);
}

/* Copies of one version are neighbours in the catalog. A pack from outside the workspace does not
 * clash with its installed copy. */
static void check_duplicates(struct checker *checker, const struct map *paths,
                             const struct map *outside)
{
	const struct pack *first_of[2] = { NULL, NULL };
	for (size_t i = 0; i < checker->catalog->packs.count; i++) {
		const struct pack *pack = checker->catalog->packs.at[i];
		const struct pack **slot = &first_of[map_has(outside, pack->site.path)];
		const struct pack *first = *slot;
		if (!first || pack->invalid || !name_same(&first->id, &pack->id) ||
		    version_compare(&first->version, &pack->version) != 0) {
			*slot = pack;
			continue;
		}
		const bool checked = map_has(paths, pack->site.path);
		if ((!checked && !map_has(paths, first->site.path)) ||
		    in_different_parents(first, pack))
			continue;
		const struct pack *subject = checked ? pack : first;
		checker_add(checker, subject,
		            (struct origin){ subject->info.file ? subject->info.file : "", 0 },
		            FINDING_WARNING | FINDING_UNMET,
		            "duplicate id: %s %s is also at %s, %s; remove one, or give it another "
		            "version",
		            pack->id.text, subject->version_text,
		            (checked ? first : pack)->site.path,
		            checked ? "which hides this copy" : "which this copy hides");
	}
}

static void add_problems(struct checker *checker, const struct pack *pack)
{
	LIST_EACH (problem, &pack->problems)
		if (problem->severity != SEVERITY_DOOMSDAY)
			findings_add_problems(checker->arena, checker->findings, pack->site.path,
			                      &(problem_list){ problem, 1, 1 });
}

static bool is_for_doomsday(const struct catalog *catalog, const struct pack *pack)
{
	return !pack->site.format && !catalog->config.not_for_doomsday;
}

bool check_packs(const struct catalog *catalog, const pack_array *packs, finding_list *findings,
                 struct report *report)
{
	struct checker checker = { .report = report, .arena = report->arena, .findings = findings };
	struct map paths = { 0 }, outside = { 0 };
	gather_subjects(&checker, catalog, packs, &paths, &outside);
	struct pack_walk walk = pack_walk_start(report, "checking", checker.subjects.count);
	LIST_EACH (subject, &checker.subjects) {
		const struct pack *pack = *subject;
		add_problems(&checker, pack);
		if (!check_files(&checker, pack, &walk))
			return false;
		if (problems_error(&pack->info.problems))
			continue;
		check_metadata(&checker, pack, walk.step.arena);
		if (is_for_doomsday(checker.catalog, pack))
			check_doomsday(&checker, pack, &walk);
	}
	check_duplicates(&checker, &paths, &outside);
	if (!check_rules(&checker))
		return false;
	findings_sort(findings);
	return true;
}
