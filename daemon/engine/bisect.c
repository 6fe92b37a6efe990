#include "daemon/engine/bisect.h"

#include "daemon/bisect/suspects.h"
#include "daemon/store/disk/staged.h"
#include "daemon/support/log.h"
#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RECORD_NAME "bisect"

enum { RECORD_SIZE_LIMIT = 1 << 28 };

/* ---- The record ---- */

static const char *record_path(struct arena *arena, const struct history *history)
{
	return arena_path(arena, history->folder, RECORD_NAME);
}

/* Fails as PACK_ERROR_NOT_FOUND if there is none. */
static bool read_record(const struct history *history, const struct state *saved,
                        struct bisect_record *record, struct report *report)
{
	const char *path = record_path(report->arena, history);
	struct buffer *text = arena_buffer(report->arena);
	if (!read_file(AT_FDCWD, path, 0, RECORD_SIZE_LIMIT, text, NULL))
		return errno == ENOENT ? report_fail(report, PACK_ERROR_NOT_FOUND, "it is gone")
		                       : report_errno(report, "cannot read %s", path);
	return bisect_record_parse(text->data, text->length, record, report) &&
	       ((record->order_number == history->number &&
	         strlen(record->suspects) == saved->members.count) ||
	        report_fail(report, PACK_ERROR_DAMAGED, "the saved order has changed under it"));
}

static struct bisect_status status_of(const struct bisect_record *record)
{
	return (struct bisect_status){ true, record->trials.count, set_count(record->step),
		                       set_count(record->suspects) };
}

bool bisect_open(const struct history *history, struct state *state, struct bisect_status *status,
                 struct report *report)
{
	const char *path = record_path(report->arena, history);
	struct bisect_record record;
	if (read_record(history, state, &record, report)) {
		*state = bisect_state(report->arena, state, record.suspects, record.step);
		*status = status_of(&record);
		return true;
	}
	if (report->code == PACK_ERROR_VERSION)
		return report_fail(report, PACK_ERROR_VERSION,
		                   "%s was saved by a newer packd: %s\n  try: that newer packd, or "
		                   "removing the file, which ends its bisect",
		                   path, report->message);
	if (report->code != PACK_ERROR_DAMAGED)
		return report->code == PACK_ERROR_NOT_FOUND;
	report_notice(report,
	              "the bisect in progress has ended, since %s; the whole order is loaded",
	              report->message);
	return unlink(path) == 0 || report_errno(report, "cannot remove %s", path);
}

/* ---- Steps ---- */

static bool read_whole_order(const struct change *change, struct state *saved)
{
	if (!history_read_saved(change->history->folder, saved, change->report))
		return false;
	*saved = state_bind(change->report->arena, saved, change->before->catalog);
	return true;
}

static bool read_in_progress(const struct change *change, struct state *saved,
                             struct bisect_record *record)
{
	struct report *report = change->report;
	if (!read_whole_order(change, saved))
		return false;
	if (read_record(change->history, saved, record, report))
		return true;
	if (report->code == PACK_ERROR_IO || report->code == PACK_ERROR_MEMORY)
		return false;
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "cannot go on with %s: %s\n  try: packctl bisect reset",
	                   record_path(report->arena, change->history), report->message);
}

static void search(const struct change *change, const struct state *saved,
                   const struct bisect_record *record, struct bisect_step *step)
{
	struct arena *arena = change->report->arena;
	const index_list *required =
		bisect_requirements(arena, change->before->catalog, saved, record->suspects);
	*step = (struct bisect_step){ .result = bisect_search(arena, record, required) };
	for (size_t i = 0; i < saved->members.count; i++) {
		const char *id = saved->members.at[i].id.text;
		if (step->result.culprits[i] == '1')
			LIST_ADD(arena, &step->culprits, id);
		else if (step->result.outcome == BISECT_FOUND && step->result.set[i] == '1')
			LIST_ADD(arena, &step->dependencies, id);
	}
}

/* Loads what the search asks for. A record that a power cut takes back costs one run, no more. */
static bool take_step(struct change *change, const struct state *saved,
                      struct bisect_record *record, struct bisect_step *step)
{
	struct report *report = change->report;
	search(change, saved, record, step);
	record->step = step->result.set;
	const struct state next =
		bisect_state(report->arena, saved, record->suspects, record->step);
	const struct snapshot *after = change_prepare(change, &next);
	if (!after)
		return false;
	change->bisect = status_of(record);
	if (change->dry_run)
		return true;
	struct buffer *text = arena_buffer(report->arena);
	bisect_record_write(record, text);
	const char *bytes = buffer_text(text);
	pack_error error;
	if (replace_file(change->history->folder, RECORD_NAME, bytes, text->length, true, &error) ==
	    REPLACE_FAILED)
		return report_fail(report, PACK_ERROR_IO, "%s\n  nothing was changed",
		                   error.message);
	change_publish(change, after);
	log_message(LOG_LEVEL_INFO, "bisect: %zu of %zu packs after %zu runs",
	            change->bisect.loaded, change->bisect.suspects, change->bisect.runs);
	return true;
}

static bool go_on(struct change *change, struct bisect_step *step)
{
	struct state saved;
	struct bisect_record record;
	report_notice(change->report, "going on with the bisect that is in progress");
	return read_in_progress(change, &saved, &record) &&
	       take_step(change, &saved, &record, step);
}

bool change_bisect_start(struct change *change, bool is_automatic, struct bisect_step *step)
{
	struct report *report = change->report;
	if (change->bisect.is_running)
		return is_automatic ? go_on(change, step) : change_is_allowed(change);
	const struct situation now = situation_of(change->before);
	struct bisect_record record = { change->history->number, is_automatic,
		                        .suspects = bisect_suspects(report->arena, &now) };
	if (!set_count(record.suspects))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "there is nothing to bisect: %s\n  try: packctl order",
		                   now.holds.count ? "no pack is loaded but those that are held"
		                                   : "the saved order loads no pack");
	if (!take_step(change, now.saved, &record, step))
		return false;
	report_notice(report,
	              "a game that runs without its mods may damage its saves: use a copy of them");
	if (now.holds.count)
		report_notice(report,
		              "packs that are held, and what they need, stay loaded in every run");
	return true;
}

bool change_bisect_mark(struct change *change, enum verdict verdict, uint64_t number,
                        struct bisect_step *step)
{
	struct report *report = change->report;
	struct state saved;
	struct bisect_record record;
	if (!change->bisect.is_running)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "no bisect is in progress\n  try: packctl bisect start");
	if (number && number != change->bisect.runs + 1)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "another command has moved the bisect on, to run %zu\n"
		                   "  try: packctl status",
		                   change->bisect.runs + 1);
	if (!read_in_progress(change, &saved, &record))
		return false;
	/* Once it is over, this only gives the result again. */
	search(change, &saved, &record, step);
	if (step->result.outcome == BISECT_TESTING)
		LIST_ADD(report->arena, &record.trials, (struct trial){ verdict, record.step });
	return take_step(change, &saved, &record, step);
}

bool change_bisect_reset(struct change *change)
{
	struct report *report = change->report;
	struct state saved;
	if (!change->bisect.is_running) {
		report_notice(report, "no bisect is in progress");
		return true;
	}
	const char *path = record_path(report->arena, change->history);
	const struct snapshot *after =
		read_whole_order(change, &saved) ? change_prepare(change, &saved) : NULL;
	if (!after)
		return false;
	change->bisect = (struct bisect_status){ 0 };
	if (change->dry_run)
		return true;
	if (unlink(path) != 0 && errno != ENOENT)
		return report_errno(report, "cannot remove %s", path);
	if (!sync_parent(path))
		log_message(LOG_LEVEL_WARNING, "cannot sync %s: %s", path, strerror(errno));
	change_publish(change, after);
	log_message(LOG_LEVEL_INFO, "bisect: reset");
	return true;
}
