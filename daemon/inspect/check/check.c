#include "daemon/inspect/check/checker.h"

/* The catalog's own record of a pack, which may have been read again from its path. */
static const struct pack *twin_in(const struct catalog *catalog, const struct pack *pack)
{
	size_t low = 0, high = catalog ? catalog->packs.count : 0;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const int order = compare_packs(&catalog->packs.at[middle], &pack);
		if (order == 0)
			return pack;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	const struct pack_run copies =
		catalog ? catalog_copies(catalog, &pack->id) : (struct pack_run){ 0 };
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
		uint32_t *seen = map_slot(arena, paths, path, hash_text(path));
		if (*seen != MAP_NONE)
			continue;
		*seen = 0;
		LIST_ADD(arena, &checker->subjects, *pack);
		const struct pack *twin = twin_in(catalog, *pack);
		if (!twin)
			*map_slot(arena, outside, path, hash_text(path)) = 0;
		if (twin && twin != *pack)
			LIST_ADD(arena, &dropped, twin);
		if (twin != *pack)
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

static bool has_path(const struct map *paths, const struct pack *pack)
{
	return map_get(paths, pack->site.path, hash_text(pack->site.path)) != MAP_NONE;
}

/* Each version of a pack may hold its own copy of a nested one. */
static bool in_rival_parents(const struct pack *a, const struct pack *b)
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
		const struct pack **slot = &first_of[has_path(outside, pack)], *first = *slot;
		if (!first || pack->invalid || !name_same(&first->id, &pack->id) ||
		    version_compare(&first->version, &pack->version) != 0) {
			*slot = pack;
			continue;
		}
		const bool checked = has_path(paths, pack);
		if ((!checked && !has_path(paths, first)) || in_rival_parents(first, pack))
			continue;
		const struct pack *subject = checked ? pack : first;
		checker_add(checker, subject,
		            (struct origin){ subject->info.file ? subject->info.file : "", 0 },
		            VERDICT_WARNING | VERDICT_UNMET,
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
	struct survey survey = survey_start(report, "checking", checker.subjects.count);
	LIST_EACH (subject, &checker.subjects) {
		const struct pack *pack = *subject;
		add_problems(&checker, pack);
		if (!check_files(&checker, pack, &survey))
			return false;
		if (problems_error(&pack->info.problems))
			continue;
		check_metadata(&checker, pack, survey.step.arena);
		if (is_for_doomsday(checker.catalog, pack))
			check_doomsday(&checker, pack, &survey);
	}
	check_duplicates(&checker, &paths, &outside);
	if (!check_rules(&checker))
		return false;
	findings_sort(findings);
	return true;
}
