#include "daemon/engine/change.h"

#include "daemon/inspect/lock/list_state.h"
#include "daemon/inspect/lock/lock.h"
#include "daemon/publish/links/links.h"
#include "daemon/store/disk/trash.h"
#include "daemon/support/log.h"

#include <string.h>
#include <time.h>

enum { MOST_HANDOVERS = 10, MOST_DISABLED = 8 };

/* ---- Committing ---- */

static void notice_handovers(const struct change *change, const struct snapshot *after)
{
	size_t count = 0;
	LIST_EACH (now, &after->names) {
		const struct provided *was =
			now->kind == NAME_ID ? NULL : snapshot_provider(change->before, now->name);
		if (!was || name_same(&was->pack->id, &now->pack->id) || ++count > MOST_HANDOVERS)
			continue;
		const bool was_dropped = !snapshot_member(after, &was->pack->id);
		if (was_dropped && snapshot_member(change->before, &now->pack->id))
			report_notice(change->report, "%s goes back to %s, from %s",
			              now->name->text, now->pack->id.text, was->pack->id.text);
		else
			report_notice(change->report, "%s takes over %s from %s",
			              now->pack->id.text, now->name->text, was->pack->id.text);
	}
	if (count > MOST_HANDOVERS)
		report_notice(change->report,
		              "%zu more names change hands\n  try: packctl overrides",
		              count - MOST_HANDOVERS);
}

static struct history_entry entry_for(const struct change *change)
{
	struct history_entry entry = { .number = change->history->number + 1,
		                       .time = (uint64_t)time(NULL),
		                       .command = change->command };
	LIST_EACH (step, &change->steps) {
		entry.added += step->kind == STEP_ADDED;
		entry.dropped += step->kind == STEP_DROPPED;
		entry.moved += step->kind == STEP_MOVED;
	}
	return entry;
}

static bool prepare_links(const struct change *change, const struct snapshot *after)
{
	struct report *report = change->report;
	if (!links_prepare(change->links, after, report))
		return false;
	LIST_RESERVE(report->arena, &report->notices); /* to say later that memory ran out */
	return true;
}

static void update_links(void *context)
{
	struct change *change = context;
	/* Not the change's own, which a client that hangs up would cancel. */
	struct report report = { .arena = change->report->arena,
		                 .notices = change->report->notices };
	if (links_publish(change->links, change->after, &report))
		change->links_are_behind = false;
	else
		report_notice(&report, "the change was made, but the links are behind: %s",
		              report.message);
	change->report->notices = report.notices;
}

/* Past the commit point, so it cannot fail: the engine tries again what does not work here. */
void change_publish(struct change *change, const struct snapshot *after)
{
	change->after = snapshot_retain(after);
	change->links_are_behind = true;
	if (!attempt(update_links, change))
		LIST_ADD(change->report->arena, &change->report->notices,
		         "the change was made, but the links are behind: out of memory");
}

/* Without the notices about the holds, which were given when they were taken. */
static const struct snapshot *with_holds(const struct change *change, const struct state *saved)
{
	const struct snapshot *before = change->before;
	struct report *report = change->report;
	const text_list notices = report->notices;
	const struct snapshot *after = holds_overlay(before, saved, &before->holdings, report);
	if (after)
		report->notices = notices;
	return after;
}

const struct snapshot *change_prepare(struct change *change, const struct state *saved)
{
	const struct snapshot *after = with_holds(change, saved);
	if (!after)
		return NULL;
	change->steps =
		state_steps(change->report->arena, &change->before->saved, &after->saved, NULL);
	return change->dry_run || prepare_links(change, after) ? after : NULL;
}

bool refuse_during_bisect(struct report *report)
{
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "a bisect is in progress, and has loaded only a part of the order\n"
	                   "  to go on with it, say: packctl bisect good (or bad)\n"
	                   "  try: packctl bisect reset, which ends it and restores the order");
}

bool change_is_allowed(const struct change *change)
{
	return !change->bisect.is_running || refuse_during_bisect(change->report);
}

/* What the steps of an undo do not show. */
static void notice_undone(const struct change *change, const struct state *previous, uint64_t count)
{
	struct report *report = change->report;
	struct map listed = { 0 };
	text_list disabled = { 0 };
	LIST_EACH (member, &change->before->saved.members)
		map_add(report->arena, &listed, member->id.key);
	LIST_EACH (member, &previous->members)
		if (member->disabled && map_add(report->arena, &listed, member->id.key))
			LIST_ADD(report->arena, &disabled, member->id.text);
	if (disabled.count)
		report_notice(report, "back in the order, but still disabled: %s",
		              texts_join(report->arena, &disabled, ", ", MOST_DISABLED));
	if (!change->steps.count)
		report_notice(
			report,
			"the order stays: %s\n  try: packctl undo again, or packctl history",
			count == 1 ? "that change only altered what is wanted, or where a pack is"
				   : "together, those changes had left the same packs in the same "
				     "places");
}

/* Makes `next` the saved state. `undone` is the entry of a state that comes back, else NULL. */
static bool commit(struct change *change, const struct state *next,
                   const struct history_entry *undone)
{
	const struct snapshot *before = change->before;
	struct report *report = change->report;
	const text_list notices = report->notices;
	const struct snapshot *after = with_holds(change, next);
	if (!after || !steps_by_contents(&before->saved, &after->saved, &change->steps, report))
		return false;
	notice_handovers(change, after);
	if (undone)
		notice_undone(change, next, change->history->number - undone->number);
	if (change->dry_run || (!undone && state_same(&before->saved, &after->saved)))
		return true;
	const struct history_entry entry = entry_for(change);
	const enum replace_outcome outcome =
		prepare_links(change, after) ? history_save(change->history, &after->saved,
	                                                    undone ? undone : &entry, report)
					     : REPLACE_FAILED;
	if (outcome == REPLACE_FAILED) {
		report->notices = notices; /* no name changes hands after all */
		return false;
	}
	change->is_saved = true;
	change_publish(change, after);
	log_message(LOG_LEVEL_INFO, "%s: %ju added, %ju dropped, %ju moved", entry.command,
	            (uintmax_t)entry.added, (uintmax_t)entry.dropped, (uintmax_t)entry.moved);
	return outcome == REPLACE_DONE;
}

/* ---- The changes ---- */

bool change_load(struct change *change, const struct load_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_load(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_unload(struct change *change, const struct unload_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_unload(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_disable(struct change *change, const struct toggle_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_disable(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_enable(struct change *change, const struct toggle_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_enable(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_move(struct change *change, const struct move_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_move(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_upgrade(struct change *change, const struct upgrade_request *request)
{
	const struct situation now = situation_of(change->before);
	struct state next;
	return change_is_allowed(change) && resolve_upgrade(&now, request, &next, change->report) &&
	       commit(change, &next, NULL);
}

bool change_apply(struct change *change, const struct list_file *list)
{
	const struct snapshot *before = change->before;
	const struct situation now = situation_of(before);
	struct state next;
	if (!change_is_allowed(change) || !list_state(&now, list, &next, change->report))
		return false;
	next = state_after_apply(change->report->arena, &next, &before->saved);
	return commit(change, &next, NULL);
}

bool change_compare(struct change *change, const struct list_file *list)
{
	const struct snapshot *before = change->before;
	struct report *report = change->report;
	const struct situation now = situation_of(before);
	struct state next;
	if (!list_state(&now, list, &next, report)) {
		/* The question was whether it is loaded, and what cannot be loaded is not. */
		if (report->code == PACK_ERROR_REFUSED)
			report->code = PACK_ERROR_NOT_FOUND;
		return false;
	}
	const struct state enabled = state_enabled(report->arena, &before->saved);
	next = state_enabled(report->arena, &next);
	return steps_by_contents(&enabled, &next, &change->steps, report);
}

/* Refuses if the copy that `member` had before the last change is in the trash. */
static bool check_former_copy(const struct change *change, const struct member *member)
{
	struct report *report = change->report;
	const struct member *now = snapshot_member(change->before, &member->id);
	const bool is_unchanged = now && strcmp(now->source, member->source) == 0;
	const bool keeps_other_version = now && member->pack && member->pack == now->pack &&
	                                 strcmp(member->pack->version_text, member->version) != 0;
	if (is_unchanged || member->disabled || (member->pack && !keeps_other_version))
		return true;
	const struct trashed trashed =
		trash_find(report->arena, &change->before->catalog->config, member);
	if (trashed.path)
		return trash_refuse(&trashed, member, change->command, report);
	if (member->pack)
		report_notice(report, "%s stays at %s: version %s is no longer at %s",
		              member->id.text, member->pack->version_text, member->version,
		              member->source);
	else
		report_notice(report, "%s has its place again, but is missing: it was at %s",
		              member->id.text, member->source);
	return true;
}

bool change_undo(struct change *change, uint64_t count)
{
	struct report *report = change->report;
	struct state previous;
	struct history_entry entry;
	if (!change_is_allowed(change) ||
	    !history_read_earlier(change->history, count, &previous, &entry, report))
		return false;
	previous = state_bind(report->arena, &previous, change->before->catalog);
	LIST_EACH (member, &previous.members)
		if (!check_former_copy(change, member))
			return false;
	return commit(change, &previous, &entry);
}

bool change_holds(struct change *change, const struct holdings *holdings)
{
	const struct snapshot *before = change->before;
	const struct snapshot *after =
		holds_overlay(before, &before->saved, holdings, change->report);
	if (!after)
		return false;
	change->steps = state_steps(change->report->arena, &before->order, &after->order, NULL);
	notice_handovers(change, after);
	if (!prepare_links(change, after))
		return false;
	change_publish(change, after);
	return true;
}
