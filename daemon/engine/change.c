#include "daemon/engine/change.h"

#include "daemon/engine/history.h"
#include "daemon/order/resolve/resolve.h"
#include "daemon/publish/links/links.h"
#include "daemon/support/log.h"

#include <time.h>

enum { HANDOVERS_TOLD = 10 };

static struct history_entry describe(struct request *request, const struct state *before,
                                     const struct state *after)
{
	static const char *const signs[] = {
		[STEP_ADDED] = "+", [STEP_DROPPED] = "-", [STEP_MOVED] = "~"
	};
	struct history_entry entry = { 0 };
	struct buffer *out = request->result;
	const step_list steps = state_steps(request->arena, before, after);
	json_array(out, "changes");
	LIST_EACH (step, &steps) {
		json_object(out, NULL);
		json_text(out, "change", signs[step->kind]);
		json_text(out, "id", step->member->id.text);
		json_text(out, "version", member_version(step->member));
		json_end_object(out);
		entry.added += step->kind == STEP_ADDED;
		entry.dropped += step->kind == STEP_DROPPED;
		entry.moved += step->kind == STEP_MOVED;
	}
	json_end_array(out);
	return entry;
}

size_t change_describe(struct request *request, const struct state *before,
                       const struct state *after)
{
	const struct history_entry entry = describe(request, before, after);
	return (size_t)(entry.added + entry.dropped + entry.moved);
}

static void tell_handovers(struct request *request, const struct snapshot *after)
{
	size_t count = 0;
	LIST_EACH (now, &after->names) {
		const struct provided *was =
			now->kind == NAME_ID ? NULL
					     : snapshot_provider(request->snapshot, now->name);
		if (!was || name_same(&was->pack->id, &now->pack->id) || ++count > HANDOVERS_TOLD)
			continue;
		const bool was_dropped = !snapshot_member(after, &was->pack->id);
		if (was_dropped && snapshot_member(request->snapshot, &now->pack->id))
			report_notice(&request->report, "%s goes back to %s, from %s",
			              now->name->text, now->pack->id.text, was->pack->id.text);
		else
			report_notice(&request->report, "%s takes over %s from %s",
			              now->pack->id.text, now->name->text, was->pack->id.text);
	}
	if (count > HANDOVERS_TOLD)
		report_notice(&request->report,
		              "%zu more names change hands\n  try: packctl overrides",
		              count - HANDOVERS_TOLD);
}

/* NULL, with the report failed, if a hold cannot be kept. */
static const struct snapshot *overlay(struct request *request, const struct state *saved,
                                      const struct holdings *holdings)
{
	const struct snapshot *before = request->snapshot;
	struct state order = *saved;
	if (holdings->holds.count && !resolve_holds(before->catalog, saved, &holdings->holds,
	                                            &before->order, &order, &request->report))
		return NULL;
	return arena_own_snapshot(request->arena,
	                          snapshot_create_held(before->catalog, saved, &order, holdings));
}

static void update_links(void *context)
{
	struct request *request = context;
	/* Not the request's own, which a client that hangs up would cancel. */
	struct report report = { .arena = request->arena, .notices = request->report.notices };
	if (links_publish(request->change->links, request->change->outcome, &report))
		request->change->links_behind = false;
	else
		report_notice(&report, "the change was made, but the links are behind: %s",
		              report.message);
	request->report.notices = report.notices;
}

/* Also makes room for publish() to say that memory ran out. */
static bool prepare(struct request *request, const struct snapshot *outcome)
{
	if (!links_prepare(request->change->links, outcome, &request->report))
		return false;
	LIST_ADD(request->arena, &request->report.notices, NULL);
	request->report.notices.count--;
	return true;
}

/* Past the commit point, so it cannot fail: the loop tries again what does not work here. */
static void publish(struct request *request, const struct snapshot *outcome)
{
	request->committed = true;
	request->change->outcome = snapshot_retain(outcome);
	request->change->links_behind = true;
	if (!attempt(update_links, request))
		LIST_ADD(request->arena, &request->report.notices,
		         "the change was made, but the links are behind: out of memory");
}

/* `undone` is the entry of a state that comes back, or NULL for a new one. */
static bool commit(struct request *request, const struct state *next, const char *command,
                   const struct history_entry *undone)
{
	const struct snapshot *before = request->snapshot;
	struct change *change = request->change;
	/* What there is to say of the holds was said when they were taken. */
	const text_list notices = request->report.notices;
	const struct snapshot *after = overlay(request, next, &before->holdings);
	if (!after)
		return false;
	request->report.notices = notices;
	struct history_entry entry = describe(request, &before->saved, &after->saved);
	tell_handovers(request, after);
	if (undone && !entry.added && !entry.dropped && !entry.moved)
		report_notice(&request->report,
		              "the order stays: that change only altered what is wanted, or where "
		              "a pack is\n  try: packctl undo again, or packctl history");
	if (param_flag(request, "dry_run") ||
	    (!undone && state_same(&before->saved, &after->saved)))
		return true;
	buffer_text(request->result);
	entry.number = change->store->number + 1;
	entry.time = (uint64_t)time(NULL);
	entry.command = command;
	const enum replace_outcome outcome =
		prepare(request, after) ? store_save(change->store, &after->saved,
	                                             undone ? undone : &entry, &request->report)
					: REPLACE_FAILED;
	if (outcome == REPLACE_FAILED) {
		request->report.notices = notices; /* no name changes hands after all */
		return false;
	}
	change->saved = true;
	publish(request, after);
	log_message(LOG_LEVEL_INFO, "%s: %ju added, %ju dropped, %ju moved", command,
	            (uintmax_t)entry.added, (uintmax_t)entry.dropped, (uintmax_t)entry.moved);
	return outcome == REPLACE_DONE;
}

bool change_commit(struct request *request, const struct state *next, const char *command)
{
	return commit(request, next, command, NULL);
}

bool change_undo(struct request *request)
{
	struct state previous;
	struct history_entry entry;
	if (!store_read_previous(request->change->store, &previous, &entry, &request->report))
		return false;
	previous = state_bind(request->arena, &previous, request->snapshot->catalog);
	LIST_EACH (member, &previous.members)
		if (!member->pack && !snapshot_member(request->snapshot, &member->id))
			report_notice(&request->report,
			              "%s has its place again, but is missing: it was at %s",
			              member->id.text, member->source);
	return commit(request, &previous, "undo", &entry);
}

bool change_holds(struct request *request, const struct holdings *holdings)
{
	const struct snapshot *after = overlay(request, &request->snapshot->saved, holdings);
	if (!after)
		return false;
	describe(request, &request->snapshot->order, &after->order);
	tell_handovers(request, after);
	buffer_text(request->result);
	if (!prepare(request, after))
		return false;
	publish(request, after);
	return true;
}
