#include "daemon/publish/links/links.h"

#include "daemon/publish/links/edit.h"
#include "daemon/publish/links/unpack_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The record is written anew once it has this many more entries than links. */
enum { RECORD_SLACK = 1024 };

/* What the last publishing left on disk. */
struct published {
	struct arena arena;
	struct link_set made, blocked;
	struct unpacked_set unpacked;
	text_list problems;
};

struct link_folder {
	const struct workspace *workspace;
	struct arena arena; /* for the texts here */
	const char *default_place, *cache;
	struct link_record settings; /* as on disk, less the claims */
	struct published now;
	size_t record_entries;
	/* Whether `now` can stand in for the disk: not at first, after a failure, or once another
	 * program has changed either folder. */
	bool trusted;
	struct stamp folder_stamp, cache_stamp;
	struct stamp seen_folder, seen_cache; /* by links_were_disturbed() */
	bool may_have_unused;                 /* in the cache */
};

/* ---- Settings ---- */

static void adopt_settings(struct link_folder *links, const struct link_record *record)
{
	struct link_record settings = links->settings;
	settings.asked = record->asked;
	if (!same_text(settings.declined, record->declined))
		settings.declined = arena_text(&links->arena, record->declined);
	if (!same_text(settings.folder, record->folder))
		settings.folder = arena_text(&links->arena, record->folder);
	links->settings = settings;
}

static bool read_settings(void *context, struct report *report)
{
	struct link_folder *links = context;
	links->default_place = arena_path(&links->arena, links->workspace->state_folder, "links");
	links->cache = arena_path(&links->arena, links->workspace->cache_folder, UNPACKED_NAME);
	struct link_record record;
	if (!link_record_read(links->workspace->state_folder, &record, report))
		return false;
	adopt_settings(links, &record);
	return true;
}

struct link_folder *links_open(const struct workspace *workspace, pack_error *error)
{
	struct link_folder *links = calloc(1, sizeof *links);
	if (links)
		links->workspace = workspace;
	if (links ? attempt_with_report(read_settings, links, error) : error_memory(error))
		return links;
	links_close(links);
	return NULL;
}

void links_close(struct link_folder *links)
{
	if (!links)
		return;
	arena_free(&links->now.arena);
	arena_free(&links->arena);
	free(links);
}

/* One folder cannot serve two load orders, so the one in packd.conf is the main order's. */
static const char *configured(const struct link_folder *links, const struct config *config)
{
	return links->workspace->profile || links->workspace->temporary ? NULL : config->links;
}

const char *links_place(const struct link_folder *links, const struct config *config)
{
	return configured(links, config) ? config->links : links->default_place;
}

const char *links_location(const struct link_folder *links, const struct config *config)
{
	const bool kept = configured(links, config)
	                          ? !same_text(config->links, links->settings.declined)
	                          : links->settings.asked;
	return kept ? links_place(links, config) : NULL;
}

const text_list *links_problems(const struct link_folder *links)
{
	return &links->now.problems;
}

static bool write_record(struct link_folder *links, const struct link_record *record,
                         struct report *report)
{
	if (!link_record_write(links->workspace->state_folder, record, report))
		return false;
	adopt_settings(links, record);
	links->record_entries = record->claims.count;
	return true;
}

static bool save_choice(struct link_folder *links, bool asked, const char *declined,
                        struct report *report)
{
	if (asked == links->settings.asked && same_text(declined, links->settings.declined))
		return true;
	struct link_record record;
	if (!link_record_read(links->workspace->state_folder, &record, report))
		return false;
	record.asked = asked;
	record.declined = declined;
	return write_record(links, &record, report);
}

/* ---- What is on disk ---- */

static bool can_trust(struct link_folder *links, const char *place)
{
	const struct stamp folder = stamp_at(place), cache = stamp_at(links->cache);
	if (!stamp_same(&folder, &links->folder_stamp) || !stamp_same(&cache, &links->cache_stamp))
		links->trusted = false;
	return links->trusted && same_text(place, links->settings.folder);
}

static bool has_new_stamp(const char *path, const struct stamp *published, struct stamp *seen)
{
	const struct stamp before = *seen;
	*seen = stamp_at(path);
	return !stamp_same(seen, published) && !stamp_same(seen, &before);
}

bool links_were_disturbed(struct link_folder *links)
{
	if (!links->settings.folder)
		return false;
	const bool in_folder =
		has_new_stamp(links->settings.folder, &links->folder_stamp, &links->seen_folder);
	return has_new_stamp(links->cache, &links->cache_stamp, &links->seen_cache) || in_folder;
}

static bool open_folder(struct link_edit *edit, const char *place, struct report *report)
{
	*edit = (struct link_edit){ .path = place };
	if (!make_folders(place, 0755) ||
	    (edit->fd = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    faccessat(*arena_own_fd(report->arena, edit->fd), ".", W_OK, AT_EACCESS) != 0)
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"cannot keep links in %s: %s\n"
			"  try: making it a folder that you can write to; or packctl path --off",
			place, strerror(errno));
	return true;
}

/* The links in the edit's folder that packd made, from the records and the disk. */
static bool find_made(const struct link_folder *links, const struct link_edit *edit,
                      struct link_set *made, struct report *report)
{
	struct link_record record;
	*made = (struct link_set){ 0 };
	if (!link_record_read(links->workspace->state_folder, &record, report))
		return false;
	if (!same_text(record.folder, edit->path))
		record.claims = link_claims_elsewhere(links->workspace, edit->path, report->arena);
	return link_edit_find_made(edit, &record.claims, made, report);
}

/* Whether the folder that was kept is gone, so that it may be the one at `place` now. */
static bool may_have_moved(const struct link_folder *links, const char *place)
{
	return place && access(links->settings.folder, F_OK) != 0 && errno == ENOENT;
}

/* Leaves out the names of packs that could not be unpacked. */
static struct link_set wanted_links(struct arena *arena, const struct snapshot *snapshot,
                                    const struct unpacked_set *unpacked)
{
	struct link_set wanted = { 0 };
	map_reserve(arena, &wanted.by_name, snapshot->names.count);
	LIST_EACH (provided, &snapshot->names) {
		const struct pack_site *site = &provided->pack->site;
		const char *target = site_is_folder(site)
		                             ? site->path
		                             : unpacked_find(unpacked, site->path)->folder;
		if (target && is_linked(provided))
			link_set_add(arena, &wanted, (struct link){ provided->name->text, target });
	}
	return wanted;
}

static const char *blocked_text(struct arena *arena, const char *place, const char *name)
{
	return arena_printf(arena,
	                    "%s/%s is in the way of a link, and packd did not make it\n"
	                    "  try: moving it away; or packctl path --off",
	                    place, name);
}

static void prune(struct link_folder *links, struct arena *scratch)
{
	if (links->may_have_unused)
		unpack_cache_prune(links->cache, &links->now.unpacked, scratch);
	links->may_have_unused = false;
}

/* ---- Preparing ---- */

static bool try_out(struct link_folder *links, const struct unpack_request *request,
                    const char *place, struct report *report)
{
	struct link_set made = links->now.made;
	struct link_edit edit;
	struct unpacked_set unpacked;
	if (!open_folder(&edit, place, report) ||
	    (request->recheck && !find_made(links, &edit, &made, report)) ||
	    !unpack_cache_fill(request, report->arena, &unpacked, report))
		return false;
	const struct link_set wanted = wanted_links(report->arena, request->snapshot, &unpacked);
	if (!link_edit_plan(&edit, &made, &wanted, report))
		return false;
	LIST_EACH (link, &edit.blocked) {
		/* One that was blocked already is not this change's doing. */
		if (!link_set_target(&links->now.blocked, link->name))
			return report_fail(report, PACK_ERROR_REFUSED, "%s",
			                   blocked_text(report->arena, place, link->name));
	}
	return true;
}

static bool prepare(struct link_folder *links, const struct snapshot *snapshot,
                    enum unpack_demand demand, struct report *report)
{
	const char *place = links_place(links, &snapshot->catalog->config);
	const struct unpack_request request = { links->cache, snapshot, &links->now.unpacked,
		                                !can_trust(links, place), demand };
	const bool ok = try_out(links, &request, place, report);
	const struct stamp cache = stamp_at(links->cache);
	links->may_have_unused |= !stamp_same(&cache, &links->cache_stamp);
	/* Until the first publishing, we do not know which copies the links use. */
	if (!ok && (links->now.arena.size || !links->settings.folder))
		prune(links, report->arena);
	links->cache_stamp = stamp_at(links->cache);
	return ok;
}

bool links_prepare(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report)
{
	return !links_location(links, &snapshot->catalog->config) ||
	       prepare(links, snapshot, UNPACK_EVERY_FILE, report);
}

/* ---- Publishing ---- */

static void replace_published(struct link_folder *links, struct published *next)
{
	arena_free(&links->now.arena);
	links->now = *next;
	next->arena = (struct arena){ 0 };
}

/* Removes packd's links from the folder that was kept until now. */
static bool leave_folder(struct link_folder *links, struct report *report)
{
	struct link_edit edit = { .path = links->settings.folder };
	edit.fd = open(edit.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (edit.fd < 0 && errno != ENOENT && errno != ENOTDIR)
		return report_errno(report, "cannot remove the links in %s", edit.path);
	if (edit.fd >= 0) {
		arena_own_fd(report->arena, edit.fd);
		struct link_set made;
		if (!find_made(links, &edit, &made, report) ||
		    !link_edit_plan(&edit, &made, &(struct link_set){ 0 }, report) ||
		    !link_edit_apply(&edit, links->workspace->state_folder, report))
			return false;
	}
	/* This fails, as it should, if another's files are in it. */
	if (same_text(edit.path, links->default_place))
		rmdir(edit.path);
	struct link_record record = links->settings;
	record.folder = NULL;
	return write_record(links, &record, report);
}

static void copy_links(struct arena *arena, struct link_set *set, const link_list *list)
{
	map_reserve(arena, &set->by_name, list->count);
	LIST_EACH (link, list) {
		const struct link copy = { arena_text(arena, link->name),
			                   arena_text(arena, link->target) };
		link_set_add(arena, set, copy);
	}
}

static void describe_outcome(struct published *next, const struct link_edit *edit)
{
	copy_links(&next->arena, &next->made, &edit->owned);
	copy_links(&next->arena, &next->blocked, &edit->blocked);
	LIST_EACH (copy, &next->unpacked.copies) {
		if (copy->fault)
			LIST_ADD(&next->arena, &next->problems, copy->fault);
	}
	LIST_EACH (link, &edit->blocked)
		LIST_ADD(&next->arena, &next->problems,
		         blocked_text(&next->arena, edit->path, link->name));
	LIST_SORT(&next->problems, compare_texts);
}

static void notice_new_problems(const struct published *before, const struct published *after,
                                struct report *report)
{
	const text_list *old = &before->problems;
	LIST_EACH (problem, &after->problems) {
		if (!old->count ||
		    !bsearch(problem, old->at, old->count, sizeof *old->at, compare_texts))
			report_notice(report, "%s", *problem);
	}
}

static bool rewrite_record(struct link_folder *links, const char *place,
                           const struct link_set *made, struct report *report)
{
	struct link_record record = links->settings;
	record.folder = place;
	record.claims = made->list;
	return write_record(links, &record, report);
}

static bool update_folder(struct link_folder *links, const struct unpack_request *request,
                          const char *place, struct published *next, struct report *report)
{
	struct link_set made = links->now.made;
	struct link_edit edit;
	const bool record_is_stale =
		request->recheck || links->record_entries > 2 * made.list.count + RECORD_SLACK;
	if (!open_folder(&edit, place, report) ||
	    (request->recheck && !find_made(links, &edit, &made, report)) ||
	    (record_is_stale && !rewrite_record(links, place, &made, report)) ||
	    !unpack_cache_fill(request, &next->arena, &next->unpacked, report))
		return false;
	const struct link_set wanted =
		wanted_links(report->arena, request->snapshot, &next->unpacked);
	if (!link_edit_plan(&edit, &made, &wanted, report))
		return false;
	describe_outcome(next, &edit);
	notice_new_problems(&links->now, next, report);
	links->record_entries += edit.created.count + edit.replaced.count + edit.released.count;
	LIST_EACH (link, &edit.released)
		links->may_have_unused |=
			strncmp(link->target, links->cache, strlen(links->cache)) == 0;
	return link_edit_apply(&edit, links->workspace->state_folder, report);
}

static void free_published(void *published)
{
	arena_free(&((struct published *)published)->arena);
}

bool links_publish(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report)
{
	const char *place = links_location(links, &snapshot->catalog->config);
	if (!place && !links->settings.folder && links->trusted)
		return true;
	const struct unpack_request request = { links->cache, snapshot, &links->now.unpacked,
		                                !can_trust(links, place), UNPACK_WHAT_CAN_BE };
	links->trusted = false;
	links->may_have_unused |= request.recheck;
	struct published *next = NEW(report->arena, struct published);
	arena_defer(report->arena, free_published, next);
	if (links->settings.folder && !same_text(place, links->settings.folder) &&
	    !may_have_moved(links, place) && !leave_folder(links, report))
		return false;
	if (place && !update_folder(links, &request, place, next, report))
		return false;
	replace_published(links, next);
	prune(links, report->arena);
	links->folder_stamp = stamp_at(place);
	links->cache_stamp = stamp_at(links->cache);
	links->trusted = true;
	return true;
}

bool links_start(struct link_folder *links, const struct snapshot *snapshot, struct report *report)
{
	const struct config *config = &snapshot->catalog->config;
	links->trusted = false;
	if (!links_location(links, config) &&
	    !(prepare(links, snapshot, UNPACK_EVERY_PACK, report) &&
	      save_choice(links, !configured(links, config), NULL, report)))
		return false;
	return links_publish(links, snapshot, report);
}

bool links_stop(struct link_folder *links, const struct snapshot *snapshot, struct report *report)
{
	return save_choice(links, false, configured(links, &snapshot->catalog->config), report) &&
	       links_publish(links, snapshot, report);
}
