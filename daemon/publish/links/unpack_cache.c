#include "daemon/publish/links/unpack_cache.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/publish/links/unpack.h"
#include "daemon/support/log.h"
#include "daemon/support/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { KEY_BYTES = 12 };
/* Part of the key. Raise it when the same ZIP comes to unpack to other names or modes. */
enum { UNPACK_FORMAT = 2 };

/* A copy that lacks entries has a name of its own, so that it never passes for a whole one. */
#define PARTIAL "-partial"
/* A name with this is never taken for a copy. */
#define TRANSIENT ".tmp"

struct staged_copy {
	const char *from, *to;
};

struct filling {
	const struct unpack_request *request;
	struct report *report;
	struct arena *scratch; /* for one pack */
	struct archive_cursor *cursor;
	LIST(struct staged_copy) staged; /* copies that wait for their names */
};

const struct unpacked *unpacked_find(const struct unpacked_set *set, const char *source)
{
	const uint32_t index = map_find(&set->by_source, source);
	return index == MAP_NONE ? NULL : &set->copies.at[index];
}

bool is_linked(const struct provided *provided)
{
	const struct pack_site *site = &provided->pack->site;
	return !site->format || !site->format->loads_every_link ||
	       (provided->kind == NAME_ID && !site->is_modpack);
}

/* Leaves out the device's number, which may differ after a reboot. */
static const char *folder_for(const char *cache, const struct pack *pack, struct report *report)
{
	const char *zip = arena_slice(report->arena, pack->site.path, pack->site.disk_length);
	struct stat status;
	if (stat(zip, &status) != 0) {
		report_format_errno(report, "cannot read %s", zip);
		return NULL;
	}
	const struct stamp stamp = stamp_of(&status);
	const char *identity = arena_printf(
		report->arena, "%d %llu %llu %lld %lld %s", UNPACK_FORMAT,
		(unsigned long long)stamp.inode, (unsigned long long)stamp.size,
		(long long)stamp.modified_ns, (long long)stamp.changed_ns, pack->site.path);
	struct sha256_ctx hash;
	uint8_t digest[SHA256_DIGEST_SIZE];
	char key[2 * KEY_BYTES + 1];
	sha256_init(&hash);
	sha256_update(&hash, strlen(identity), (const uint8_t *)identity);
	sha256_finish(&hash, digest);
	for (size_t i = 0; i < KEY_BYTES; i++)
		snprintf(key + 2 * i, 3, "%02x", digest[i]);
	return arena_path(report->arena, cache, key);
}

static bool is_folder(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Returns the name that the copy will get, or NULL. */
static const char *stage_copy(struct filling *filling, const struct pack *pack, const char *folder,
                              struct report *report)
{
	const char *cache = filling->request->cache;
	struct arena *lasting = filling->report->arena;
	const char *staged = arena_printf(lasting, "%s" TRANSIENT, folder);
	if (!make_folders(cache, 0755) || !remove_tree(AT_FDCWD, staged)) {
		report_format_errno(report, "cannot write in %s", cache);
		return NULL;
	}
	struct listing listing;
	text_list left_out = { 0 };
	const bool strict = filling->request->demand == UNPACK_EVERY_FILE;
	if (!listing_open_with(filling->cursor, pack, &listing, report) ||
	    !unpack_listing(&listing, staged, strict ? NULL : &left_out, report)) {
		remove_tree(AT_FDCWD, staged);
		return NULL;
	}
	const char *name = arena_printf(lasting, "%s%s", folder, left_out.count ? PARTIAL : "");
	LIST_ADD(lasting, &filling->staged, (struct staged_copy){ staged, name });
	return name;
}

static const char *find_or_stage(struct filling *filling, const struct pack *pack,
                                 struct report *report)
{
	const char *folder = folder_for(filling->request->cache, pack, report);
	if (!folder || is_folder(folder))
		return folder;
	const char *partial = arena_printf(report->arena, "%s" PARTIAL, folder);
	if (filling->request->demand != UNPACK_EVERY_FILE && is_folder(partial))
		return partial;
	return stage_copy(filling, pack, folder, report);
}

static const char *failure_text(struct arena *arena, const struct pack *pack,
                                const struct report *cause)
{
	const bool has_fix = strstr(cause->message, "\n  try: ");
	const char *fix = cause->code == PACK_ERROR_DAMAGED ? "a sound copy of the pack"
	                                                    : "making room, or another PACK_HOME";
	return arena_printf(
		arena, "cannot unpack %s for the link folder\n  %s%s", pack->id.text,
		cause->message,
		has_fix ? "" : arena_printf(arena, "\n  try: %s; or packctl path --off", fix));
}

static struct unpacked obtain(struct filling *filling, const struct pack *pack)
{
	arena_reset(filling->scratch);
	struct report report = report_for_thread(filling->report, filling->scratch);
	struct unpacked copy = { .folder = find_or_stage(filling, pack, &report) };
	if (!copy.folder && report.code == PACK_ERROR_MEMORY)
		out_of_memory();
	if (!copy.folder)
		copy.fault = failure_text(filling->scratch, pack, &report);
	else if (strstr(strrchr(copy.folder, '/'), PARTIAL))
		copy.fault =
			arena_printf(filling->scratch,
		                     "the link folder lacks the files of %s that cannot be read\n"
		                     "  try: packctl check %s",
		                     pack->id.text, shell_word(report.arena, pack->id.text));
	return copy;
}

static bool stays_as_known(const struct unpack_request *request, const struct unpacked *known,
                           const struct pack *pack)
{
	return known && (request->demand == UNPACK_EVERY_FILE ||
	                 (!request->recheck && known->serial == pack->serial &&
	                  request->known->epoch == request->snapshot->catalog->epoch));
}

/* A copy gets its name only once it is durable. */
static bool name_copies(const struct filling *filling)
{
	text_list copies = { 0 };
	LIST_EACH (copy, &filling->staged)
		LIST_ADD(filling->report->arena, &copies, copy->from);
	bool ok = os_sync_trees(copies.at, copies.count);
	LIST_EACH (copy, &filling->staged)
		ok = ok && rename(copy->from, copy->to) == 0;
	return ok || report_errno(filling->report, "cannot write in %s", filling->request->cache);
}

bool unpack_cache_fill(const struct unpack_request *request, struct arena *arena,
                       struct unpacked_set *set, struct report *report)
{
	struct filling filling = { .request = request,
		                   .report = report,
		                   .scratch = arena_child(report->arena),
		                   .cursor = archive_cursor_create(report->arena) };
	*set = (struct unpacked_set){ .epoch = request->snapshot->catalog->epoch };
	LIST_EACH (member, &request->snapshot->order.members) {
		const struct pack *pack = member->pack;
		if (!pack || site_is_folder(&pack->site))
			continue;
		const struct unpacked *known = unpacked_find(request->known, pack->site.path);
		const bool stays = stays_as_known(request, known, pack);
		const struct unpacked copy = stays ? *known : obtain(&filling, pack);
		if (!stays && !copy.folder && request->demand != UNPACK_WHAT_CAN_BE)
			return report_fail(report, PACK_ERROR_REFUSED, "%s", copy.fault);
		/* Being cancelled is no fault of the pack, and must not cost it its links. */
		if (!stays && !copy.folder && !report_progress(report, "unpacking", 0, 0))
			return false;
		const char *source = arena_text(arena, pack->site.path);
		*map_at(arena, &set->by_source, source) = (uint32_t)set->copies.count;
		LIST_ADD(arena, &set->copies,
		         (struct unpacked){ source, pack->serial, arena_text(arena, copy.folder),
		                            arena_text(arena, copy.fault) });
	}
	return name_copies(&filling);
}

/* It loses its name first, so that a crash leaves no part of a copy under the name of a whole. */
static bool discard(const char *path, struct arena *scratch)
{
	if (strstr(path_name(path), TRANSIENT))
		return remove_tree(AT_FDCWD, path);
	const char *renamed = arena_printf(scratch, "%s" TRANSIENT, path);
	return remove_tree(AT_FDCWD, renamed) && rename(path, renamed) == 0 &&
	       remove_tree(AT_FDCWD, renamed);
}

void unpack_cache_prune(const char *cache, const struct unpacked_set *set, struct arena *scratch)
{
	struct map used = { 0 };
	LIST_EACH (copy, &set->copies)
		if (copy->folder)
			map_add(scratch, &used, path_name(copy->folder));
	const entry_list entries = folder_entries(scratch, cache);
	LIST_EACH (entry, &entries)
		if (!map_has(&used, entry->name) &&
		    !discard(arena_path(scratch, cache, entry->name), scratch))
			log_message(LOG_LEVEL_WARNING, "cannot remove %s/%s: %s", cache,
			            entry->name, strerror(errno));
}
