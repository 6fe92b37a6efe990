/* Choosing what to fetch for `install` and `upgrade`: the resolver does, on the candidates. */
#include "daemon/order/explain/patches.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/client.h"
#include "daemon/store/repository/describe.h"
#include "daemon/store/repository/fetched.h"
#include "daemon/support/suggest.h"
#include "libpack/common/glob.h"

#include <string.h>

#define SEARCH_ADVICE "packctl search, to see what the repositories have"

enum { REASONS_NAMED = 8 };

enum purpose {
	TO_LOAD,    /* into the present order */
	TO_INSTALL, /* whatever is loaded */
	TO_UPGRADE
};

struct choice {
	struct repo_job *job;
	const struct snapshot *snapshot;
	const struct fetch_request *request;
	struct owners owners;

	/* Of the last solve. */
	struct candidates candidates;
	const struct catalog *catalog;
	struct state state;

	remote_list files;
	struct map taken; /* their repositories and rows */
};

/* Refuses a spec that the repository of --from has nothing for. */
static bool note_named(struct owners *owners, const char *text, struct report *report)
{
	struct arena *arena = owners->arena;
	struct spec spec;
	if (glob_has_wildcard(text))
		LIST_ADD(arena, &owners->named_globs, name_of(arena, text).key);
	if (glob_has_wildcard(text) || spec_parse(arena, text, &spec))
		return true;
	bool is_there = false;
	for (size_t i = 0; i < 2 * spec.count; i++) {
		const struct name *name = i % 2 ? &spec.terms[i / 2].stem : &spec.terms[i / 2].word;
		if (!name->text)
			continue;
		map_add(arena, &owners->named, name->key);
		is_there |= is_named_from(owners, name->key) ||
		            lookup_offer(arena, &owners->from->index, name->key).count;
	}
	return is_there || report_fail(report, PACK_ERROR_REFUSED,
	                               "%s does not have %s, or 'packs' in packd.conf does not "
	                               "take it from there\n  try: packctl search",
	                               owners->from->config->name, text);
}

static bool open_choice(struct choice *choice)
{
	const struct fetch_request *request = choice->request;
	struct report *report = choice->job->report;
	if (request->from && !request->specs.count)
		return report_fail(report, PACK_ERROR_USAGE,
		                   "--from needs the ids to take from there\n  try: packctl order, "
		                   "which lists them");
	if (!owners_open(choice->job, choice->snapshot->catalog, request->from, NEEDS_FRESH,
	                 &choice->owners))
		return false;
	LIST_EACH (text, &request->specs)
		if (request->from && !note_named(&choice->owners, *text, report))
			return false;
	return true;
}

static bool solve_once(struct choice *choice, enum purpose purpose, const text_list *specs)
{
	static const struct state nothing;
	const struct snapshot *snapshot = choice->snapshot;
	struct situation now = situation_of(snapshot);
	if (purpose == TO_INSTALL)
		now = (struct situation){ .saved = &nothing, .order = &nothing };
	if (purpose == TO_UPGRADE)
		LIST_EACH (member, &snapshot->saved.members)
			candidates_ask_id(&choice->candidates, &member->id);
	else
		LIST_EACH (spec, specs)
			candidates_ask(&choice->candidates, *spec);
	now.catalog = choice->catalog = candidates_catalog(&choice->candidates);
	struct report *report = choice->job->report;
	const struct upgrade_request upgrade = { *specs, choice->candidates.yanked };
	const struct load_request load = { *specs, .choices = choice->request->choices,
		                           .without_advice = true,
		                           .verb = purpose == TO_INSTALL ? "install" : NULL };
	return purpose == TO_UPGRADE ? resolve_upgrade(&now, &upgrade, &choice->state, report)
	                             : resolve_load(&now, &load, &choice->state, report);
}

/* Yanked versions come in only if nothing else will do, and providers from elsewhere not at all. */
static bool solve(struct choice *choice, enum purpose purpose, const text_list *specs)
{
	struct report *report = choice->job->report;
	const size_t notices = report->notices.count;
	struct candidates start = { &choice->owners, .hides_other_copies = purpose == TO_INSTALL,
		                    .follows_extras = purpose == TO_UPGRADE ||
		                                      choice->request->choices.with.count };
	for (;;) {
		report->notices.count = notices;
		report->message = NULL;
		choice->candidates = start;
		if (solve_once(choice, purpose, specs)) {
			const struct pack *foreign =
				candidates_foreign_provider(&choice->candidates, &choice->state);
			if (!foreign)
				return true;
			map_add(report->arena, &start.banned, foreign->id.key);
		} else if (report->code == PACK_ERROR_REFUSED &&
		           choice->candidates.has_exact_rule && !start.obeys_exact_rules) {
			start.obeys_exact_rules = true;
		} else {
			return false;
		}
	}
}

static void take_file(struct choice *choice, const struct remote_file *file)
{
	struct arena *arena = choice->owners.arena;
	if (map_add(arena, &choice->taken, row_key(arena, file->repository, file->row)))
		LIST_ADD(arena, &choice->files, *file);
}

static void take_files(struct choice *choice)
{
	LIST_EACH (member, &choice->state.members) {
		const struct remote_file *file =
			member->pack ? candidates_file(&choice->candidates, member->pack) : NULL;
		if (file)
			take_file(choice, file);
	}
}

static const char *without_advice(struct arena *arena, const char *message)
{
	const char *advice = strstr(message, "\n  try: ");
	return advice ? arena_slice(arena, message, (size_t)(advice - message)) : message;
}

/* The resolver knows only the packs that were reached, so it cannot suggest one of a repository. */
static const char *near_published(const struct choice *choice, const char *text)
{
	struct arena *arena = choice->owners.arena;
	const struct name id = name_of(arena, text);
	struct suggestions near = { .key = id.key };
	if (name_fault(text) || name_version(text) || catalog_copies(choice->catalog, &id).count)
		return NULL;
	LIST_EACH (repository, &choice->owners.repositories) {
		const row_list rows = lookup_search(arena, &repository->index, &(text_list){ 0 });
		LIST_EACH (row, &rows) {
			struct index_entry entry;
			const struct name known =
				name_of(arena, lookup_entry(arena, &repository->index, *row, &entry)
			                               ? entry.id
			                               : text);
			if (name_same(&known, &id))
				return NULL;
			suggestions_offer(&near, known.text, known.key);
		}
	}
	return suggestions_text(arena, &near);
}

/* The resolver's advice is about packs on disk, so it gives way to ours. */
static bool refuse(const struct choice *choice, const char *advice)
{
	struct report *report = choice->job->report;
	text_list notes = choice->candidates.withheld;
	if (report->code != PACK_ERROR_REFUSED || !choice->owners.repositories.count)
		return false;
	const char *near = choice->request->specs.count == 1
	                           ? near_published(choice, choice->request->specs.at[0])
	                           : NULL;
	if (near)
		LIST_ADD(report->arena, &notes,
		         arena_printf(report->arena, "the repositories have %s", near));
	return report_fail(report, report->code, "%s%s%s\n  nothing was fetched\n  try: %s%s",
	                   without_advice(report->arena, report->message),
	                   notes.count ? "\n  " : "",
	                   texts_join(report->arena, &notes, "\n  ", REASONS_NAMED), advice,
	                   patch_advice_in(report->message));
}

static bool had_plugin(const struct owners *owners, const struct index_entry *entry)
{
	const struct name id = name_of(owners->arena, entry->id);
	const struct pack_run copies = catalog_copies(owners->catalog, &id);
	for (size_t i = 0; i < copies.count; i++)
		if (pack_has_plugin(copies.at[i]) &&
		    !(owners->from && source_repository(owners, copies.at[i]) != owners->from))
			return true;
	return false;
}

static bool allow_plugins(const struct choice *choice)
{
	struct report *report = choice->job->report;
	text_list with_plugins = { 0 };
	LIST_EACH (file, &choice->files)
		LIST_EACH (entry, &file->entries)
			if (entry->has_plugin && !had_plugin(&choice->owners, entry))
				LIST_ADD(report->arena, &with_plugins,
				         arena_printf(report->arena, "%s %s of %s", entry->id,
				                      entry->version,
				                      file->repository->config->name));
	if (!with_plugins.count || choice->request->allows_plugins)
		return true;
	const char *warning =
		arena_printf(report->arena,
	                     "%s %s a plugin: native code, which a game runs with all your rights",
	                     texts_join(report->arena, &with_plugins, ", ", SIZE_MAX),
	                     with_plugins.count > 1 ? "each bring" : "brings");
	if (choice->job->dry_run)
		report_notice(report, "%s", warning);
	return choice->job->dry_run ||
	       agent_confirms(choice->job, arena_printf(report->arena, "%s. Install?", warning)) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s\n  nothing was fetched\n  try: --allow-plugins, if you trust the "
	                   "publisher",
	                   warning);
}

/* The place of a copy on disk among the yanked ones; MAP_NONE if it is not. */
static uint32_t find_yanked(const struct choice *choice, const struct pack *pack)
{
	const text_list *paths = &choice->candidates.yanked;
	for (uint32_t i = 0; pack && i < paths->count; i++)
		if (strcmp(paths->at[i], pack->site.path) == 0)
			return i;
	return MAP_NONE;
}

static void tell_of_yanked(const struct choice *choice)
{
	LIST_EACH (member, &choice->state.members) {
		const uint32_t place = find_yanked(choice, member->pack);
		if (place != MAP_NONE)
			report_notice(choice->job->report, "%s",
			              choice->candidates.yank_texts.at[place]);
	}
}

static bool finish(struct choice *choice, struct fetch_outcome *outcome)
{
	tell_of_yanked(choice);
	outcome->yanked = choice->candidates.yanked;
	return allow_plugins(choice) &&
	       fetched_install(choice->job, &choice->owners, &choice->files, outcome);
}

static bool take_each_alone(struct choice *choice)
{
	LIST_EACH (spec, &choice->request->specs) {
		if (!solve(choice, TO_INSTALL, &(text_list){ spec, 1, 1 }))
			return false;
		take_files(choice);
	}
	return true;
}

/* What is not to be loaded now need not fit the order, nor the rest of the request. */
static bool choose_for_specs(struct choice *choice, struct fetch_outcome *outcome)
{
	struct report *report = choice->job->report;
	const struct fetch_request *request = choice->request;
	/* In the present order, a copy from elsewhere might meet the request already. */
	if (request->from && !take_each_alone(choice))
		return refuse(choice, SEARCH_ADVICE);
	if (request->from && !request->will_load)
		return true;
	if (solve(choice, TO_LOAD, &request->specs)) {
		take_files(choice);
		if (request->will_load)
			outcome->steps = state_steps(report->arena, &choice->snapshot->saved,
			                             &choice->state, NULL);
		return true;
	}
	const char *load_refusal = report->message;
	if (report->code != PACK_ERROR_REFUSED)
		return false;
	if (request->specs.count > 1 && solve(choice, TO_INSTALL, &request->specs))
		take_files(choice);
	else if (report->code != PACK_ERROR_REFUSED || !take_each_alone(choice))
		return refuse(choice, SEARCH_ADVICE);
	if (!request->will_load)
		return true;
	report_format(report, PACK_ERROR_REFUSED, "%s", load_refusal);
	return refuse(choice, "the same without --load, and then packctl load --replace SPEC");
}

static void tell_of_named(const struct choice *choice)
{
	const struct owners *owners = &choice->owners;
	struct report *report = choice->job->report;
	LIST_EACH (text, &choice->request->specs) {
		const struct name id = name_of(report->arena, *text);
		const struct pack_run copies = catalog_copies(choice->catalog, &id);
		const struct member *loaded = snapshot_member(choice->snapshot, &id);
		const char *withheld = owners->from ? NULL : id_withheld(owners, &id);
		if (withheld)
			report_notice(report, "%s", withheld);
		if (loaded && loaded->pack && copies.count &&
		    version_compare(&copies.at[0]->version, &loaded->pack->version) > 0)
			report_notice(report,
			              "%s %s is loaded, and there is a newer version\n  try: "
			              "packctl upgrade %s",
			              id.text, loaded->pack->version_text,
			              shell_word(report->arena, id.text));
	}
}

bool repo_fetch_specs(struct repo_job *job, const struct snapshot *snapshot,
                      const struct fetch_request *request, struct fetch_outcome *outcome)
{
	struct choice choice = { job, snapshot, .request = request };
	struct report *report = job->report;
	if (!open_choice(&choice) || !choose_for_specs(&choice, outcome)) {
		if (report->code == PACK_ERROR_REFUSED &&
		    !snapshot->catalog->config.repositories.count)
			report_format(report, report->code,
			              "%s\n  no file has that name either, and this workspace has "
			              "no repository\n"
			              "  try: give the path of a folder or archive, or packctl "
			              "repo add NAME URL",
			              without_advice(report->arena, report->message));
		return false;
	}
	tell_of_named(&choice);
	return finish(&choice, outcome);
}

bool repo_fetch_upgrades(struct repo_job *job, const struct snapshot *snapshot,
                         const struct fetch_request *request, struct fetch_outcome *outcome)
{
	struct choice choice = { job, snapshot, .request = request };
	if (!open_choice(&choice) || !solve(&choice, TO_UPGRADE, &request->specs))
		return false;
	take_files(&choice);
	outcome->steps = state_steps(job->report->arena, &snapshot->saved, &choice.state, NULL);
	return finish(&choice, outcome);
}

/* NULL if there is none. */
static const struct pack *newer_copy(const struct choice *choice, const struct member *member)
{
	const struct pack_run copies = catalog_copies(choice->catalog, &member->id);
	for (size_t i = 0; member->pack && i < copies.count; i++)
		if (!copies.at[i]->invalid && find_yanked(choice, copies.at[i]) == MAP_NONE &&
		    version_compare(&copies.at[i]->version, &member->pack->version) > 0)
			return copies.at[i];
	return NULL;
}

bool repo_outdated(struct repo_job *job, const struct snapshot *snapshot, outdated_array *packs)
{
	struct arena *arena = job->report->arena;
	struct choice choice = { job, snapshot,
		                 .request = &(struct fetch_request){ .from = NULL } };
	if (!open_choice(&choice))
		return false;
	const size_t notices = job->report->notices.count;
	if (!solve(&choice, TO_UPGRADE, &choice.request->specs))
		return false;
	job->report->notices.count = notices;
	tell_of_yanked(&choice);
	struct map upgraded = { 0 };
	for (uint32_t i = 0; i < choice.state.members.count; i++)
		*map_at(arena, &upgraded, choice.state.members.at[i].id.key) = i;
	LIST_EACH (member, &snapshot->saved.members) {
		const struct pack *newest = newer_copy(&choice, member);
		const uint32_t place = map_find(&upgraded, member->id.key);
		if (newest)
			LIST_ADD(arena, packs,
			         (struct outdated_pack){
					 member->id.text, member_version(member),
					 member_version(place == MAP_NONE
			                                        ? member
			                                        : &choice.state.members.at[place]),
					 newest->version_text });
	}
	return true;
}
