/* Finding the files that a lock needs, by the hashes of their contents. Nothing is solved. */
#include "daemon/inspect/lock/contents.h"
#include "daemon/inspect/lock/lock.h"
#include "daemon/store/repository/fetched.h"

#include <string.h>

struct sync {
	struct arena *arena;
	struct owners owners;
	struct pack_walk walk; /* for folders of plain packs, whose index has no hashes */
	remote_list files;
	struct map coming; /* the id, version and contents of each pack in `files` */
};

static const char *pin_key(struct arena *arena, const char *id, const char *version,
                           const char *contents)
{
	return arena_printf(arena, "%s %s %s", name_of(arena, id).key, contents, version);
}

static const char *contents_of(struct sync *sync, const struct remote_file *file, size_t place)
{
	const struct repository *repository = file->repository;
	const char *hash =
		repository->plain.count
			? contents_hash(&sync->walk, repository->plain.at[file->row + place])
			: file->entries.at[place].contents;
	return hash ? hash : "";
}

static void take_file(struct sync *sync, const struct remote_file *file)
{
	LIST_ADD(sync->arena, &sync->files, *file);
	for (size_t i = 0; i < file->entries.count; i++)
		map_add(sync->arena, &sync->coming,
		        pin_key(sync->arena, file->entries.at[i].id, file->entries.at[i].version,
		                contents_of(sync, file, i)));
}

/* Takes a file that has the line's pack, as its outermost unless it `may_nest`. Returns NULL, or
 * why not. */
static const char *meet(struct sync *sync, const struct list_line *line, bool may_nest)
{
	struct arena *arena = sync->arena;
	const struct name id = name_of(arena, line->want.spec);
	if (map_has(&sync->coming, pin_key(arena, id.text, line->version, line->sha256)))
		return NULL;
	const struct repository *owner = owner_of(&sync->owners, &id).repository;
	const row_list rows = owner ? lookup_id(arena, &owner->index, id.key) : (row_list){ 0 };
	const char *why = rows.count ? arena_printf(arena, "%s does not have that version",
	                                            owner->config->name)
	                             : "no repository has it";
	struct remote_file best = { 0 };
	LIST_EACH (row, &rows) {
		struct remote_file file = { .repository = owner };
		file.entries = lookup_file(arena, &owner->index, *row, &file.row);
		const size_t place = *row - file.row;
		if (place >= file.entries.count || (place && !may_nest) ||
		    strcmp(file.entries.at[place].version, line->version) != 0)
			continue;
		const char *fault =
			strcmp(contents_of(sync, &file, place), line->sha256) == 0
				? file_withheld(&sync->owners, owner, &file.entries)
				: arena_printf(arena, "%s has that version with other contents",
		                               owner->config->name);
		if (fault)
			why = fault;
		else if (!best.repository || best.entries.at[0].file.yanked)
			best = file;
	}
	if (best.repository) {
		take_file(sync, &best);
		return NULL;
	}
	const char *withheld = id_withheld(&sync->owners, &id);
	return withheld ? withheld : why;
}

bool repo_fetch_lock(struct repo_job *job, const struct snapshot *snapshot,
                     const struct list_file *lock, const char *from, struct fetch_outcome *outcome)
{
	struct report *report = job->report;
	struct arena *arena = report->arena;
	if (!lock->is_lock)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s is not a lock: it has no 'lock-format:' line\n  try: "
		                   "packctl install with its specs, and then packctl lock",
		                   lock->name);
	const size_t notices = report->notices.count;
	const struct pin *pins = lock_pin(snapshot->catalog, &snapshot->saved, lock, report);
	if (!pins)
		return false;
	report->notices.count = notices; /* applying the lock gives them */
	LIST(const struct list_line *) lacking = { 0 };
	for (size_t i = 0; i < lock->lines.count; i++)
		if (pins[i].outcome != PIN_FOUND)
			LIST_ADD(arena, &lacking, &lock->lines.at[i]);
	struct sync sync = { arena, .walk = pack_walk_start(report, "hashing", 0) };
	if (!lacking.count ||
	    !owners_open(job, snapshot->catalog, from, ACCEPTS_STALE, &sync.owners))
		return !lacking.count;
	LIST_EACH (line, &lacking)
		map_add(arena, &sync.owners.named, name_of(arena, (*line)->want.spec).key);
	/* Outer packs first, since they bring their nested ones along. */
	LIST_EACH (line, &lacking)
		meet(&sync, *line, false);
	text_list unmet = { 0 };
	LIST_EACH (line, &lacking) {
		const char *why = meet(&sync, *line, true);
		const struct pin *pin = &pins[*line - lock->lines.at];
		if (why && pin->outcome != PIN_MISSING)
			why = arena_printf(arena, "%s\n    %s", why, pin->message);
		if (why)
			LIST_ADD(arena, &unmet,
			         arena_printf(arena, "%s:%u: %s %s: %s", lock->name, (*line)->line,
			                      (*line)->want.spec, (*line)->version, why));
	}
	if (sync.walk.stopped)
		return false;
	if (unmet.count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s pins packs that are not on disk and cannot be fetched, so "
		                   "nothing was fetched\n  %s\n"
		                   "  try: packctl repo add for a repository that has them, or "
		                   "packctl lock, to pin what is there now",
		                   lock->name, texts_join(arena, &unmet, "\n  ", SIZE_MAX));
	return fetched_install(job, &sync.owners, &sync.files, outcome);
}
