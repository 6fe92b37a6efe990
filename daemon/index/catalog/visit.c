#include "daemon/index/catalog/visit.h"

#include "daemon/index/archive/archive.h"
#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/children.h"
#include "daemon/index/catalog/mods.h"
#include "daemon/index/catalog/place.h"
#include "daemon/index/catalog/watcher.h"
#include "libpack/common/hash.h"
#include "libpack/os/clock.h"
#include "libpack/os/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Links that each lead to many more would otherwise multiply without end. */
enum { LINK_DEPTH_LIMIT = 4 };

struct visitor {
	const struct tree *tree;
	const struct node *node;
	struct visit *visit;
	struct arena *scratch;
	struct place place;
	unsigned marks;
	int64_t began_ns;
};

/* ---- Results ---- */

static void set_packs(struct visitor *visitor, const pack_array *packs)
{
	visitor->visit->new_packs = true;
	visitor->visit->packs = pack_set_create(packs, visitor->began_ns);
	if (!visitor->visit->packs)
		out_of_memory();
}

static void set_pack(struct visitor *visitor, const struct info *info)
{
	const struct pack *pack = arena_own_pack(
		visitor->scratch, pack_create(visitor->scratch, &visitor->place.site, info));
	set_packs(visitor, &(pack_array){ &pack, 1, 1 });
}

/* For a node that was read again as a precaution: the same packs keep their records. */
static void keep_packs_if_same(struct visitor *visitor)
{
	const struct pack_set *old = visitor->node->packs, *new = visitor->visit->packs;
	if (!old || !new || old->count != new->count || old->has_includes != new->has_includes)
		return;
	for (size_t i = 0; i < old->count; i++)
		if (strcmp(old->packs[i]->site.path, new->packs[i]->site.path) != 0 ||
		    !info_same(&old->packs[i]->info, &new->packs[i]->info))
			return;
	pack_set_free(visitor->visit->packs);
	visitor->visit->packs = NULL;
	visitor->visit->new_packs = false;
}

/* No other thread sees the new record yet, so it can still be changed. */
static void continue_lineage(struct visitor *visitor)
{
	const struct pack *old = visitor->node->packs->packs[0];
	struct pack *new = (struct pack *)visitor->visit->packs->packs[0];
	new->lineage = old->lineage;
	new->last_edit = old->last_edit;
}

static void set_empty(struct visitor *visitor)
{
	visitor->visit->new_children = visitor->visit->new_packs = true;
	visitor->visit->trusted = false;
}

static void set_skipped(struct visitor *visitor, const char *why)
{
	set_empty(visitor);
	visitor->visit->warning =
		strdup(arena_printf(visitor->scratch, "%s: %s", visitor->place.site.path, why));
	if (!visitor->visit->warning)
		out_of_memory();
}

static void set_invalid(struct visitor *visitor, const char *why)
{
	struct info info = { 0 };
	problem_add(visitor->scratch, &info.problems, SEVERITY_ERROR, (struct origin){ "", 0 },
	            "%s", why);
	set_empty(visitor);
	set_pack(visitor, &info);
}

/* Whether the cause of a failure may go away without any change to the files. */
static bool is_transient(int cause)
{
	return cause == EMFILE || cause == ENFILE || cause == EIO || cause == EINTR ||
	       cause == ESTALE;
}

static void set_unreadable(struct visitor *visitor, int cause)
{
	if (cause == ENOMEM)
		out_of_memory();
	const struct node *folder = visitor->node->parent;
	visitor->visit->unwatched = is_transient(cause) || (folder && folder->unwatched);
	const bool is_gone = cause == ENOENT || cause == ENOTDIR;
	const char *why = arena_printf(visitor->scratch, "cannot be read: %s", strerror(cause));
	if (is_gone && visitor->node->type != ENTRY_LINK)
		set_empty(visitor); /* its folder's watch will report that */
	else if (is_gone && !visitor->node->parent)
		set_skipped(visitor, "this root does not exist; create it, or correct its name");
	else if (is_gone || cause == ELOOP)
		set_skipped(visitor, "skipped: this link leads nowhere; mend or remove it");
	else if (visitor->visit->is_pack)
		set_invalid(visitor, why);
	else
		set_skipped(visitor, why);
}

/* ---- What has changed ---- */

enum { MILLISECOND_NS = 1000000, SECOND_NS = 1000000000, LONGEST_SETTLING_MS = 50 };

/* A file changed within one tick of its clock may change again and keep its stamp. This is the time
 * until that is over; 0 if it is. */
static int64_t unsettled_ns(const struct visitor *visitor, int64_t changed_ns)
{
	const int64_t tick = changed_ns % SECOND_NS ? 10 * MILLISECOND_NS : 2 * (int64_t)SECOND_NS;
	return changed_ns < visitor->began_ns - tick ? 0
	                                             : changed_ns - (visitor->began_ns - tick) + 1;
}

static bool is_settled(const struct visitor *visitor, const struct stamp *stamp)
{
	return !unsettled_ns(visitor, stamp->changed_ns);
}

/* Without exact watches, every request compares stamps, and nothing else shows a change. */
static bool relies_on_stamps(const struct visitor *visitor)
{
	return visitor->tree && visitor->tree->watcher && !os_watch_is_exact();
}

/* Waits if stamps are relied on and this one will settle soon. If true, stat the file again. */
static bool wait_until_settled(struct visitor *visitor, int64_t changed_ns)
{
	const int64_t left = relies_on_stamps(visitor) ? unsettled_ns(visitor, changed_ns) : 0;
	if (!left || left > LONGEST_SETTLING_MS * MILLISECOND_NS)
		return false;
	sleep_ms((int)(left / MILLISECOND_NS) + 1);
	visitor->began_ns = os_file_clock_ns();
	return true;
}

/* Adding a watch again is slow with libinotify, and needed only if this may be another folder. */
static bool keeps_watch(const struct visitor *visitor)
{
	if (!relies_on_stamps(visitor) || visitor->node->watch < 0 || (visitor->marks & MARK_FRESH))
		return false;
	const struct stamp now = stamp_at(visitor->place.site.path);
	return stamp_same(&now, &visitor->node->stamp);
}

/* What could not be read is tried again by polls. Doing so for each request too may be costly. */
static bool leaves_retry_to_polls(const struct visitor *visitor)
{
	const struct node *node = visitor->node;
	return relies_on_stamps(visitor) &&
	       (visitor->marks & ~(unsigned)MARK_BELOW) == MARK_AUDIT && node->unwatched &&
	       node->packs && node->packs->packs[0]->invalid &&
	       stamp_same(&visitor->visit->stamp, &node->stamp);
}

static void watch(struct visitor *visitor)
{
	const bool may_be_new = visitor->marks & (MARK_INHERITED | MARK_POLL);
	if (!visitor->tree->watcher || !may_be_new || keeps_watch(visitor))
		return;
	visitor->visit->watch = watcher_add(visitor->tree->watcher, visitor->place.site.path);
	visitor->visit->unwatched = visitor->visit->watch < 0;
}

static bool take_from_cache(struct visitor *visitor)
{
	pack_array packs = { 0 };
	if (visitor->node->is_pack) {
		if (!cache_read_packs(visitor->tree->cache, visitor->node->cached,
		                      &visitor->place.site, visitor->scratch, &packs))
			return false;
		const char *info = packs.at[0]->info.file;
		struct stat status;
		if (info && !visitor->place.site.archived) {
			if (lstat(arena_path(visitor->scratch, visitor->place.site.path, info),
			          &status) != 0)
				return false;
			const struct stamp stamp = stamp_of(&status);
			if (!stamp_same(&stamp, &visitor->node->info_stamp))
				return false;
		}
		set_packs(visitor, &packs);
	}
	visitor->visit->from_cache = true;
	visitor->visit->formats_seen = visitor->node->formats_seen;
	return true;
}

static bool is_as_cached(struct visitor *visitor)
{
	struct stat status;
	if ((visitor->marks & ~(unsigned)MARK_BELOW) != MARK_CACHED || !visitor->tree->cache ||
	    !visitor->node->trusted || stat(visitor->place.site.path, &status) != 0)
		return false;
	const struct stamp stamp = stamp_of(&status);
	return stamp_same(&stamp, &visitor->node->stamp) && take_from_cache(visitor);
}

/* A hash of the names and stamps of a folder's files, never 0. Raises *newest to their ctimes. */
static uint32_t hash_stamps(int fd, const entry_list *entries, int64_t *newest)
{
	uint32_t signature = 0;
	LIST_EACH (entry, entries) {
		struct stat status;
		struct stamp stamp = { 0 };
		if (is_pack_name(entry->name, entry->length))
			continue;
		if (entry->type == ENTRY_FILE &&
		    fstatat(fd, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			stamp = stamp_of(&status);
		signature += hash_bytes((const char *)&stamp, sizeof stamp) ^
		             (hash_bytes(entry->name, entry->length) + entry->type);
		*newest = stamp.changed_ns > *newest ? stamp.changed_ns : *newest;
	}
	return signature ? signature : 1;
}

/* Compares a folder's files with the last poll or, if there was none, with the time at which
 * their pack was read. */
static bool files_have_changed(struct visitor *visitor, int fd, const entry_list *entries)
{
	const struct node *owner = node_owner(visitor->visit->node);
	if (!owner)
		return false;
	int64_t newest = visitor->visit->stamp.changed_ns;
	uint32_t signature = hash_stamps(fd, entries, &newest);
	if (wait_until_settled(visitor, newest))
		signature = hash_stamps(fd, entries, &newest);
	/* Stamps that have not settled prove nothing, so the next poll must find them different.
	 * Those far in the future are another machine's, and would never settle. */
	const int64_t left = relies_on_stamps(visitor) ? unsettled_ns(visitor, newest) : 0;
	visitor->visit->signature =
		left && left < 3 * (int64_t)SECOND_NS ? ~signature | 1 : signature;
	if (visitor->node->signature)
		return visitor->node->signature != signature;
	return !owner->packs || newest >= owner->packs->made_ns;
}

/* ---- Folders ---- */

static void read_folder_pack(struct visitor *visitor, int fd, const entry_list *entries)
{
	struct folder_info found;
	folder_read_info(visitor->scratch, fd, entries, &found);
	if (visitor->visit->format) {
		const node_list children = { visitor->visit->children, visitor->visit->child_count,
			                     0 };
		mod_read_folder(visitor->scratch, fd, &children, &visitor->place.site, &found);
		/* The index cache has a stamp for one file, and does not list a modpack's mods. */
		visitor->visit->trusted = false;
	}
	set_pack(visitor, &found.info);
	/* Its Info says whether the end of its name is a version, and so part of the nested ids. */
	const struct pack_set *old = visitor->node->packs;
	if (strchr(visitor->node->name, '_'))
		visitor->visit->replaced |=
			!old || strcmp(old->packs[0]->nested_prefix,
		                       visitor->visit->packs->packs[0]->nested_prefix) != 0;
	visitor->visit->packs->has_includes = !found.self_contained;
	visitor->visit->info_stamp = found.stamp;
	visitor->visit->trusted &=
		found.self_contained && (!found.info.file || is_settled(visitor, &found.stamp));
	visitor->visit->unwatched |= is_transient(found.read_errno);
}

/* A pack is read before its new subfolders are watched, and an include may arrive in between. */
static bool may_hold_includes(const struct visitor *visitor)
{
	const struct node *owner = node_owner(visitor->visit->node);
	return owner && owner != visitor->node && owner->packs && owner->packs->has_includes;
}

static void take_format(struct visitor *visitor)
{
	const struct pack_site *site = &visitor->place.site;
	visitor->visit->is_pack |= site->format != NULL;
	visitor->visit->is_modpack = site->is_modpack;
	visitor->visit->format = (uint8_t)format_number(site->format);
}

static void identify_folder(struct visitor *visitor, const entry_list *entries)
{
	const struct tree *tree = visitor->tree;
	if (visitor->place.site.depth < PACK_DEPTH_LIMIT)
		mod_identify_folder(tree, visitor->node, entries, &visitor->place.site);
	take_format(visitor);
	if (!visit_is_in_pack(visitor->visit))
		visitor->visit->formats_seen = (uint8_t)mod_formats_among(
			tree, place_within_root(tree, &visitor->place), entries, visitor->scratch);
}

static void visit_folder(struct visitor *visitor)
{
	struct visit *visit = visitor->visit;
	watch(visitor);
	if (is_as_cached(visitor))
		return;
	const int fd = *arena_own_fd(visitor->scratch, open(visitor->place.site.path,
	                                                    O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	struct stat status;
	entry_list entries = { 0 };
	if (fd < 0 || fstat(fd, &status) != 0 || !folder_list(visitor->scratch, fd, &entries)) {
		set_unreadable(visitor, errno);
		return;
	}
	visit->stamp = stamp_of(&status);
	visit->trusted = is_settled(visitor, &visit->stamp);
	identify_folder(visitor, &entries);
	children_from_entries(visit, &entries, visitor->tree->formats, visitor->scratch);
	/* File times cannot tell this: whatever is deeper in a renamed folder keeps its own. */
	visit->replaced = !(visitor->marks & MARK_CACHED) &&
	                  (visit->stamp.device != visitor->node->stamp.device ||
	                   visit->stamp.inode != visitor->node->stamp.inode);
	/* What is below a folder means something else once that is a mod, or no longer one. */
	if (visit->format != visitor->node->format ||
	    visit->is_modpack != visitor->node->is_modpack)
		visit->replaced = true;
	const bool is_new = visit->replaced || (visitor->marks & (MARK_FRESH | MARK_CACHED));
	visit->signature = 0;
	if (is_new && may_hold_includes(visitor))
		visit->files_changed = files_have_changed(visitor, fd, &entries);
	else if (visit->unwatched || relies_on_stamps(visitor) ||
	         (visitor->marks & (MARK_POLL | MARK_AUDIT)))
		visit->files_changed = files_have_changed(visitor, fd, &entries) && !is_new;
	if (!visit->is_pack) {
		visit->new_packs = true;
		return;
	}
	const struct pack_set *old = visitor->node->packs;
	const bool needs_retry = visitor->node->unwatched && old && old->packs[0]->invalid &&
	                         !leaves_retry_to_polls(visitor);
	if (is_new || visit->files_changed || (visitor->marks & MARK_CONTENT) || !old ||
	    needs_retry || old->packs[0]->site.archived) {
		read_folder_pack(visitor, fd, &entries);
	} else if (visitor->marks & (MARK_REREAD | MARK_INFO)) {
		read_folder_pack(visitor, fd, &entries);
		continue_lineage(visitor);
		keep_packs_if_same(visitor);
	} else {
		visit->trusted &= visitor->node->trusted;
	}
	visit->files_changed = false;
}

/* ---- ZIPs and lone files ---- */

/* Gives it its stamp. Returns -1, with errno set, on failure. */
static int open_archive(struct visitor *visitor)
{
	const int fd =
		*arena_own_fd(visitor->scratch, open(visitor->place.site.path,
	                                             O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 ||
	    (wait_until_settled(visitor, stamp_of(&status).changed_ns) && fstat(fd, &status) != 0))
		return -1;
	visitor->visit->stamp = stamp_of(&status);
	return fd;
}

static void read_archive(struct visitor *visitor, int fd, bool may_defer)
{
	struct visit *visit = visitor->visit;
	pack_array packs = { 0 };
	if (site_is_lone_file(&visitor->place.site)) {
		visit->trusted = is_settled(visitor, &visit->stamp);
		visit->new_children = true;
		set_pack(visitor, &(struct info){ 0 });
		return;
	}
	const enum archive_outcome outcome =
		archive_read_packs(visitor->scratch, &visitor->place.site, fd, visit->stamp.size,
	                           may_defer, visitor->tree ? visitor->tree->sink : NULL, &packs);
	visit->trusted = outcome != ARCHIVE_IO_ERROR && is_settled(visitor, &visit->stamp);
	visit->unwatched |= outcome == ARCHIVE_IO_ERROR;
	visit->new_children = true;
	if (outcome == ARCHIVE_TOO_SLOW)
		visit->deferred = DEFERRED_WAITING;
	else
		set_packs(visitor, &packs);
}

static void visit_archive(struct visitor *visitor)
{
	struct visit *visit = visitor->visit;
	const struct node *node = visitor->node;
	visitor->place.site.archived = !site_is_lone_file(&visitor->place.site);
	/* Its folder's watch covers any other ZIP, and failing that, the folder's polls. */
	if (node->type == ENTRY_LINK)
		watch(visitor);
	else
		visit->unwatched = node->parent->unwatched;
	if (is_as_cached(visitor))
		return;
	const int fd = open_archive(visitor);
	if (fd < 0) {
		set_unreadable(visitor, errno);
	} else if (leaves_retry_to_polls(visitor)) {
		visit->unwatched = true;
	} else if ((node->packs || node->deferred) && node->trusted &&
	           stamp_same(&visit->stamp, &node->stamp) &&
	           (!node->packs ||
	            same_text(node->packs->packs[0]->site.prefix, visitor->place.site.prefix))) {
		visit->deferred = node->deferred;
		if (visitor->marks & MARK_REREAD) {
			read_archive(visitor, fd, visitor->tree->defers);
			keep_packs_if_same(visitor);
		}
	} else {
		read_archive(visitor, fd, visitor->tree->defers);
		/* What it had while it was half copied says nothing about the whole. */
		visit->new_packs |= node->packs && node->packs->packs[0]->invalid;
	}
}

void visit_deferred(const struct pack_site *site, struct visit *visit, struct arena *scratch)
{
	struct visitor visitor = { .visit = visit,
		                   .scratch = scratch,
		                   .place.site = *site,
		                   .began_ns = os_file_clock_ns() };
	const int fd = open_archive(&visitor);
	const int cause = errno;
	if (fd >= 0) {
		read_archive(&visitor, fd, false);
	} else if (cause != ENOENT) {
		visit->unwatched = true;
		set_invalid(&visitor, arena_printf(scratch, "cannot be read: %s", strerror(cause)));
	}
	visit->finished = true;
}

/* ---- Any node ---- */

static void visit_as(struct visitor *visitor, enum entry_type type)
{
	if (type == ENTRY_FILE) {
		mod_identify_file(visitor->tree, visitor->node, &visitor->place.site,
		                  visitor->scratch);
		take_format(visitor);
	}
	const bool is_pack = visitor->visit->is_pack;
	if (is_pack && visitor->place.site.depth >= PACK_DEPTH_LIMIT)
		set_invalid(visitor, "packs nest past the limit of 16; move this one further out");
	else if (type == ENTRY_FOLDER && visitor->place.folder_depth > FOLDER_DEPTH_LIMIT)
		set_skipped(visitor, "skipped: folders nest past the limit of 128");
	else if (type == ENTRY_FOLDER)
		visit_folder(visitor);
	else if (type == ENTRY_FILE && is_pack)
		visit_archive(visitor);
	else if (is_pack)
		set_invalid(visitor, "it is neither a folder nor a ZIP file; remove or rename it");
	else if (!visitor->node->parent)
		set_skipped(visitor, "this root is not a folder; name the folder that holds packs");
	else
		set_empty(visitor);
}

static void visit_link(struct visitor *visitor)
{
	struct stat status;
	if (stat(visitor->place.site.path, &status) != 0) {
		visitor->visit->stamp = (struct stamp){ 0 };
		set_unreadable(visitor, errno);
		return;
	}
	visitor->visit->stamp = stamp_of(&status);
	if (!S_ISDIR(status.st_mode))
		visit_as(visitor, S_ISREG(status.st_mode) ? ENTRY_FILE : ENTRY_OTHER);
	else if (visitor->node->parent &&
	         link_leads_back(visitor->node, &visitor->visit->stamp, visitor->scratch))
		set_skipped(visitor,
		            "skipped: this link leads to a folder that holds it; remove it");
	else if (visitor->place.link_depth > LINK_DEPTH_LIMIT)
		set_skipped(visitor, "skipped: links on one path are past the limit of 4");
	else
		visit_as(visitor, ENTRY_FOLDER);
}

void visit_node(const struct tree *tree, struct visit *visit, struct arena *scratch)
{
	const struct node *node = visit->node;
	struct visitor visitor = { .tree = tree,
		                   .node = node,
		                   .visit = visit,
		                   .scratch = scratch,
		                   .place = place_of(tree, node, scratch),
		                   .marks = node->marks,
		                   .began_ns = os_file_clock_ns() };
	visit->is_pack = node->is_pack && !node->format;
	if (place_is_left_out(tree, node, &visitor.place, scratch)) {
		set_empty(&visitor);
		visit->unwatched = false;
	} else if (node->type == ENTRY_LINK) {
		visit_link(&visitor);
	} else {
		visit_as(&visitor, node->type);
	}
	visit->finished = true;
}
