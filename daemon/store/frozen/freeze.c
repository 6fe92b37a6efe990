#include "daemon/store/frozen/freeze.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/order/explain/wording.h"
#include "daemon/store/archive/zip_writer.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/frozen/container.h"
#include "daemon/store/frozen/tables.h"
#include "daemon/support/subreport.h"

#include <string.h>

struct freezing {
	const struct freeze_request *request;
	struct freeze_result *result;
	struct report *report;
	struct report *sub; /* for one pack at a time */
	struct archive_cursor *cursor;
	pack_array packs;
	text_list cluttered;
	struct container *zip;
	struct frozen_tables *tables;
	uint64_t done;
};

static bool gather_packs(struct freezing *work)
{
	const struct state *order = work->request->order;
	struct arena *arena = work->report->arena;
	LIST_EACH (member, &order->members) {
		if (!member->pack)
			return refuse_missing("freeze", order, member, work->report);
		LIST_ADD(arena, &work->packs, member->pack);
	}
	work->result->packs = work->packs.count;
	return true;
}

static bool check_output(const struct freezing *work, const char *path)
{
	struct arena *arena = work->report->arena;
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return report_fail(work->report, PACK_ERROR_REFUSED,
		                   "%s is in the way, and is no plain file\n"
		                   "  try: -o with the name of a file",
		                   path);
	LIST_EACH (each, &work->packs) {
		const struct pack_site *site = &(*each)->site;
		const char *source = arena_slice(arena, site->path, site->disk_length);
		if (site_is_folder(site) ? path_would_join(path, source, arena)
		                         : is_same_file(path, source))
			return report_fail(work->report, PACK_ERROR_REFUSED,
			                   "%s would %s %s, which is being frozen\n"
			                   "  try: -o with a place outside the packs",
			                   path,
			                   site_is_folder(site) ? "become part of" : "replace",
			                   (*each)->id.text);
	}
	return true;
}

/* Freezing makes a shipped game, so it says what a person may not expect to be in it or not. */
static void note_holds(const struct freezing *work, const struct snapshot *present,
                       const struct snapshot *frozen)
{
	const struct holdings *holdings = &present->holdings;
	for (size_t i = 0; i < holdings->holds.count; i++) {
		const struct hold *hold = &holdings->holds.at[i];
		if (present == frozen && holdings->owners.at[i])
			report_notice(work->report, "this includes %s, which %s holds",
			              hold->want.spec, hold->holder);
	}
	LIST_EACH (member, &present->order.members) {
		LIST_EACH (hold, &member->holds) {
			if (same_text(hold->holder, present->catalog->config.path) &&
			    !snapshot_member(frozen, &member->id))
				report_notice(work->report,
				              "%s is left out: it is an init pack of %s, but not "
				              "in the list",
				              member->id.text, hold->holder);
		}
	}
	if (!work->packs.count)
		report_notice(work->report, "no pack is loaded, so the frozen file is empty");
}

static const char *entry_name(struct arena *arena, const struct pack *pack,
                              const struct listed_file *file)
{
	return arena_printf(arena, "packs/%s/%s", pack->id.text, file->path);
}

static bool measure_pack(struct freezing *work, const struct listing *listing)
{
	const struct pack *pack = listing->pack;
	const size_t room = CONTAINER_NAME_LIMIT - strlen("packs//") - strlen(pack->id.text);
	LIST_EACH (file, &listing->files) {
		if (strlen(file->path) > room || file->key_length > room)
			return report_fail(
				work->sub, PACK_ERROR_REFUSED,
				"a path in %s is longer than the %zu bytes that fit in a ZIP\n"
				"  try: renaming %.60s...",
				pack->site.path, room, file->path);
		work->result->bytes += file->size;
	}
	work->result->files += listing->files.count;
	const char *clutter = listing_clutter(work->sub->arena, listing);
	if (clutter)
		LIST_ADD(work->report->arena, &work->cluttered,
		         arena_printf(work->report->arena, "%s: %s", pack->id.text, clutter));
	return report_progress(work->sub, "", 0, 0);
}

static bool add_bytes(void *context, const void *bytes, size_t size)
{
	struct freezing *work = context;
	work->done += size;
	return container_add(work->zip, bytes, size) &&
	       report_progress(work->report, "freezing", work->done, work->result->bytes);
}

static bool write_pack(struct freezing *work, const struct listing *listing)
{
	struct arena *arena = work->sub->arena;
	struct zip_entry *stored = NEW_ARRAY(arena, struct zip_entry, listing->files.count);
	for (size_t i = 0; i < listing->files.count; i++) {
		const struct listed_file *file = &listing->files.at[i];
		const bool deflated =
			work->request->compress && is_worth_deflating(file->path, file->size);
		container_begin(work->zip, entry_name(arena, listing->pack, file), file->size,
		                file->executable, deflated ? ZIP_DEFLATED : ZIP_STORED);
		if (!listing_read(listing, file, add_bytes, work, work->sub) ||
		    !container_end(work->zip, &stored[i]))
			return false;
	}
	return tables_add(work->tables, listing, stored);
}

static bool each_pack(struct freezing *work,
                      bool (*visit)(struct freezing *work, const struct listing *listing))
{
	LIST_EACH (pack, &work->packs) {
		struct listing listing;
		const bool ok = listing_open_with(work->cursor, *pack, &listing, work->sub) &&
		                visit(work, &listing);
		if (!subreport_merge(work->sub, work->report, ok))
			return false;
	}
	return true;
}

static bool write_file(struct freezing *work, const struct snapshot *frozen, const char *path)
{
	struct report *report = work->report;
	const char *folder = path_parent(report->arena, path);
	const struct staged *file =
		staged_create(report->arena, path_nearest_folder(report->arena, folder), report);
	if (!file)
		return false;
	work->zip = container_create(file, report);
	work->tables = tables_create(report);
	struct frozen_header header = { 0 };
	const struct buffer *tables =
		each_pack(work, write_pack)
			? tables_finish(work->tables, &work->packs, frozen, &header)
			: NULL;
	if (!tables || !container_finish(work->zip, tables, &header))
		return false;
	return folder_make(folder, report) && staged_replace(file, path, report);
}

bool freeze(const struct snapshot *snapshot, const struct freeze_request *request,
            struct freeze_result *result, struct report *report)
{
	struct arena *arena = report->arena;
	struct freezing work = { .request = request,
		                 .result = result,
		                 .report = report,
		                 .sub = subreport_open(report),
		                 .cursor = archive_cursor_create(arena) };
	*result = (struct freeze_result){ .path = path_tidy(request->output, report) };
	if (!result->path || !gather_packs(&work) || !check_output(&work, result->path) ||
	    !each_pack(&work, measure_pack))
		return false;
	const struct snapshot *frozen =
		request->order->members.at == snapshot->order.members.at
			? snapshot
			: arena_own_snapshot(arena,
	                                     snapshot_create(snapshot->catalog, request->order,
	                                                     request->order));
	note_holds(&work, snapshot, frozen);
	if (work.cluttered.count)
		report_notice(report,
		              "this includes what a system or an editor left in the packs\n  %s\n"
		              "  try: deleting that, and freezing again",
		              texts_join(arena, &work.cluttered, "\n  ", MOST_NAMED));
	return request->dry_run || write_file(&work, frozen, result->path);
}
