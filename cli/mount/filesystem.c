#include "cli/mount/filesystem.h"

#include "cli/mount/inodes.h"
#include "libpack/common/hash.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FUSE_USE_VERSION 31
#include <fuse3/fuse_lowlevel.h>

enum { READER_COUNT = 64, NS_PER_SECOND = 1000000000, UPDATE_WAIT_NS = 500000000 };

static const double forever = 1e9; /* seconds */

/* The kernel tells of no open or close. A file that is read in parts keeps a reader here, so that
 * it is not inflated from its start for each part. */
struct kept_reader {
	const struct inode *inode; /* NULL if free */
	uint64_t last_use;
	struct merged_reader reader;
};

struct filesystem {
	struct fuse_session *session;
	struct inodes inodes;
	uid_t owner;
	gid_t group;
	/* A read has found the latest tree stale. Under the lock of the inodes. */
	bool is_stale;
	pthread_cond_t went_stale;
	/* For the serving thread alone. */
	bool can_skip_open; /* the kernel can open files without asking */
	struct kept_reader readers[READER_COUNT];
	uint64_t read_count;
	struct buffer reply;
};

/* An open folder goes on listing the tree that it was read from the start in. */
struct open_folder {
	struct merged_tree *tree;
	const struct merged_node *node;
};

static struct filesystem *lock(fuse_req_t request)
{
	struct filesystem *filesystem = fuse_req_userdata(request);
	pthread_mutex_lock(&filesystem->inodes.lock);
	return filesystem;
}

static void unlock(struct filesystem *filesystem)
{
	pthread_mutex_unlock(&filesystem->inodes.lock);
}

/* ---- Names ---- */

static ino_t number_of(const struct merged_tree *tree, const struct merged_node *node)
{
	/* Some programs take 0 for no file. */
	return (ino_t)(node->is_folder ? node->hash
	                               : hash_mix(node->hash, merged_revision(tree, node))) |
	       1;
}

static struct stat attributes_of(const struct filesystem *filesystem, const struct inode *inode)
{
	const bool is_folder = inode->node->is_folder;
	const struct merged_status status =
		is_folder ? (struct merged_status){ 0, filesystem->inodes.changed_ns, true }
			  : merged_status(inode->tree, inode->node);
	const int64_t ns = status.changed_ns > 0 ? status.changed_ns : 0;
	struct stat attributes = {
		.st_ino = number_of(inode->tree, inode->node),
		.st_mode = (mode_t)((is_folder ? S_IFDIR : S_IFREG) |
		                    (status.is_executable ? 0555 : 0444)),
		.st_nlink = 1,
		.st_uid = filesystem->owner,
		.st_gid = filesystem->group,
		.st_size = (off_t)status.size,
		.st_blocks = (blkcnt_t)((status.size + 511) / 512),
	};
	attributes.st_mtim =
		(struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
	attributes.st_atim = attributes.st_ctim = attributes.st_mtim;
	return attributes;
}

/* A folder's time changes with the tree. */
static double attribute_timeout(const struct inode *inode)
{
	return inode->node->is_folder ? 0 : forever;
}

static void drop_reader(struct kept_reader *kept)
{
	if (kept->inode)
		merged_close(&kept->reader);
	*kept = (struct kept_reader){ 0 };
}

static void drop_reader_of(struct filesystem *filesystem, const struct inode *inode)
{
	for (size_t i = 0; i < READER_COUNT; i++)
		if (filesystem->readers[i].inode == inode)
			drop_reader(&filesystem->readers[i]);
}

static void forget_locked(struct filesystem *filesystem, fuse_ino_t id, uint64_t lookups)
{
	struct inode *inode = inode_at(&filesystem->inodes, id);
	drop_reader_of(filesystem, inode);
	inodes_forget(&filesystem->inodes, inode, lookups);
}

static void look_up(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct filesystem *filesystem = lock(request);
	struct fuse_entry_param entry = { .entry_timeout = forever };
	const struct inode *inode = inodes_look_up(&filesystem->inodes, parent, name);
	if (inode && inode->node) {
		entry.ino = inode_id(inode);
		entry.attr = attributes_of(filesystem, inode);
		entry.attr_timeout = attribute_timeout(inode);
	}
	if (!inode)
		fuse_reply_err(request, errno);
	else if (fuse_reply_entry(request, &entry) != 0 && entry.ino)
		forget_locked(filesystem, entry.ino, 1);
	unlock(filesystem);
}

static void forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
	struct filesystem *filesystem = lock(request);
	forget_locked(filesystem, id, lookups);
	unlock(filesystem);
	fuse_reply_none(request);
}

static void get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)file;
	struct filesystem *filesystem = lock(request);
	const struct inode *inode = inode_at(&filesystem->inodes, id);
	const struct stat attributes = attributes_of(filesystem, inode);
	const double timeout = attribute_timeout(inode);
	unlock(filesystem);
	fuse_reply_attr(request, &attributes, timeout);
}

/* ---- Files ---- */

static void open_file(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	const struct filesystem *filesystem = fuse_req_userdata(request);
	(void)id;
	file->keep_cache = true;
	if (filesystem->can_skip_open)
		fuse_reply_err(request, ENOSYS); /* so it never asks again */
	else
		fuse_reply_open(request, file);
}

static struct kept_reader *reader_for(struct filesystem *filesystem, const struct inode *inode)
{
	struct kept_reader *oldest = filesystem->readers;
	for (struct kept_reader *kept = oldest; kept < filesystem->readers + READER_COUNT; kept++) {
		if (kept->inode == inode)
			return kept;
		if (kept->last_use < oldest->last_use)
			oldest = kept;
	}
	drop_reader(oldest);
	return oldest;
}

static bool read_part(struct filesystem *filesystem, const struct inode *inode, size_t size,
                      uint64_t offset, pack_error *error)
{
	struct kept_reader *kept = reader_for(filesystem, inode);
	const bool was_open = kept->inode != NULL;
	kept->inode = inode;
	kept->last_use = ++filesystem->read_count;
	const bool ok = (was_open || merged_open(&kept->reader, inode->tree, inode->node, error)) &&
	                merged_read(&kept->reader, filesystem->reply.data, size, offset, error);
	if (!ok)
		drop_reader(kept);
	return ok || (was_open && read_part(filesystem, inode, size, offset, error));
}

/* The next tree may have the same bytes: a rebuilt ZIP leaves most files as they were, and a new
 * hard link all. */
static bool outlasts_update(struct filesystem *filesystem, struct inode *inode)
{
	struct inodes *inodes = &filesystem->inodes;
	if (!inode->is_current)
		return false;
	filesystem->is_stale = true;
	pthread_cond_signal(&filesystem->went_stale);
	struct timespec deadline = { 0 };
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_nsec += UPDATE_WAIT_NS;
	deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
	deadline.tv_nsec %= NS_PER_SECOND;
	inode->awaits_update = true;
	const bool updated =
		pthread_cond_timedwait(&inodes->updated, &inodes->lock, &deadline) == 0;
	inode->awaits_update = false;
	return updated && inode->tree == inodes->top->tree;
}

static void read_bytes(fuse_req_t request, fuse_ino_t id, size_t size, off_t start,
                       struct fuse_file_info *file)
{
	(void)file;
	struct filesystem *filesystem = lock(request);
	struct inode *inode = inode_at(&filesystem->inodes, id);
	const uint64_t offset = (uint64_t)start,
		       whole = merged_status(inode->tree, inode->node).size;
	const uint64_t left = offset < whole ? whole - offset : 0;
	size = left < size ? (size_t)left : size;
	pack_error error;
	buffer_truncate(&filesystem->reply, 0);
	bool ok = buffer_reserve(&filesystem->reply, size) || error_memory(&error);
	if (ok && size && !read_part(filesystem, inode, size, offset, &error))
		ok = error.code == PACK_ERROR_STALE && outlasts_update(filesystem, inode) &&
		     read_part(filesystem, inode, size, offset, &error);
	inode->was_read |= ok;
	if (size == left)
		drop_reader_of(filesystem, inode);
	unlock(filesystem);
	if (ok)
		fuse_reply_buf(request, filesystem->reply.data, size);
	else
		fuse_reply_err(request, error.code == PACK_ERROR_STALE    ? ESTALE
		                        : error.code == PACK_ERROR_MEMORY ? ENOMEM
		                                                          : EIO);
}

/* ---- Folders ---- */

static struct open_folder *folder_of(const struct fuse_file_info *file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): open_folder() made it of a pointer */
	return (struct open_folder *)(uintptr_t)file->fh;
}

static void open_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)id;
	struct open_folder *folder = calloc(1, sizeof *folder);
	file->fh = (uintptr_t)folder;
	if (!folder)
		fuse_reply_err(request, ENOMEM);
	else if (fuse_reply_open(request, file) != 0)
		free(folder);
}

static void close_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)id;
	merged_release(folder_of(file)->tree);
	free(folder_of(file));
	fuse_reply_err(request, 0);
}

static void rewind_folder(fuse_req_t request, fuse_ino_t id, struct open_folder *folder)
{
	struct filesystem *filesystem = lock(request);
	merged_release(folder->tree);
	folder->tree = merged_retain(filesystem->inodes.top->tree);
	folder->node = merged_find(folder->tree, inode_at(&filesystem->inodes, id)->path);
	unlock(filesystem);
}

/* An offset is one of these, or a node's index after them. */
enum { AT_DOT, AT_DOTS, AT_END };

static off_t offset_after(const struct open_folder *folder, off_t offset)
{
	if (offset == AT_DOT)
		return AT_DOTS;
	return AT_END + (off_t)(offset == AT_DOTS
	                                ? folder->node->first_child
	                                : folder->tree->nodes[offset - AT_END].next_sibling);
}

static void read_folder(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                        struct fuse_file_info *file)
{
	struct buffer *reply = &((struct filesystem *)fuse_req_userdata(request))->reply;
	struct open_folder *folder = folder_of(file);
	if (offset == AT_DOT || !folder->tree)
		rewind_folder(request, id, folder);
	const struct merged_tree *tree = folder->tree;
	buffer_truncate(reply, 0);
	if (!folder->node || !folder->node->is_folder || !buffer_reserve(reply, size)) {
		fuse_reply_err(request, reply->failed ? ENOMEM : ENOENT);
		return;
	}
	size_t used = 0;
	while (offset >= 0 && offset != AT_END && offset - AT_END < (off_t)tree->count) {
		const struct merged_node *node = offset == AT_DOT ? folder->node
		                                 : offset == AT_DOTS
		                                         ? &tree->nodes[folder->node->parent]
		                                         : &tree->nodes[offset - AT_END];
		const char *name = offset == AT_DOT    ? "."
		                   : offset == AT_DOTS ? ".."
		                                       : merged_name(tree, node);
		const struct stat attributes = { .st_ino = number_of(tree, node),
			                         .st_mode = node->is_folder ? S_IFDIR : S_IFREG };
		offset = offset_after(folder, offset);
		const size_t needed = fuse_add_direntry(request, reply->data + used, size - used,
		                                        name, &attributes, offset);
		if (needed > size - used)
			break;
		used += needed;
	}
	fuse_reply_buf(request, reply->data, used);
}

/* ---- The whole ---- */

static void negotiate(void *context, struct fuse_conn_info *connection)
{
	struct filesystem *filesystem = context;
	filesystem->can_skip_open = (connection->capable & FUSE_CAP_NO_OPEN_SUPPORT) != 0;
	/* Parts out of order would each inflate from the start, and no inode's data ever changes.
	 */
	connection->want &= ~(unsigned)(FUSE_CAP_ASYNC_READ | FUSE_CAP_AUTO_INVAL_DATA);
}

static const struct fuse_lowlevel_ops operations = {
	.init = negotiate,
	.lookup = look_up,
	.forget = forget,
	.getattr = get_attributes,
	.open = open_file,
	.read = read_bytes,
	.opendir = open_folder,
	.readdir = read_folder,
	.releasedir = close_folder,
};

struct filesystem *filesystem_mount(const char *folder, struct merged_tree *tree)
{
	static struct filesystem filesystem = { .went_stale = PTHREAD_COND_INITIALIZER };
	static char program[] = "packctl-mount", options[] = "-oro,fsname=packs,subtype=packctl";
	char *words[] = { program, options, NULL };
	struct fuse_args arguments = FUSE_ARGS_INIT(2, words);
	if (!inodes_open(&filesystem.inodes, tree)) {
		fputs("out of memory\n", stderr);
		return NULL;
	}
	filesystem.owner = geteuid();
	filesystem.group = getegid();
	filesystem.session =
		fuse_session_new(&arguments, &operations, sizeof operations, &filesystem);
	fuse_opt_free_args(&arguments);
	return filesystem.session && fuse_session_mount(filesystem.session, folder) == 0
	               ? &filesystem
	               : NULL;
}

void filesystem_serve(struct filesystem *filesystem)
{
	fuse_session_loop(filesystem->session);
}

void filesystem_await_stale(struct filesystem *filesystem)
{
	pthread_mutex_lock(&filesystem->inodes.lock);
	while (!filesystem->is_stale)
		pthread_cond_wait(&filesystem->went_stale, &filesystem->inodes.lock);
	unlock(filesystem);
}

bool filesystem_take_stale(struct filesystem *filesystem)
{
	pthread_mutex_lock(&filesystem->inodes.lock);
	const bool is_stale = filesystem->is_stale;
	filesystem->is_stale = false;
	unlock(filesystem);
	return is_stale;
}

bool filesystem_show(struct filesystem *filesystem, struct merged_tree *tree)
{
	struct buffer outdated = { 0 };
	pthread_mutex_lock(&filesystem->inodes.lock);
	const bool ok = inodes_update(&filesystem->inodes, tree, &outdated);
	filesystem->is_stale &= !ok;
	/* Not under the lock: the kernel first lets the lookups in that folder finish. */
	unlock(filesystem);
	for (size_t at = 0; at < outdated.length;) {
		uint64_t parent;
		memcpy(&parent, outdated.data + at, sizeof parent);
		const char *name = outdated.data + at + sizeof parent;
		/* This fails if the kernel has dropped the name already. */
		fuse_lowlevel_notify_inval_entry(filesystem->session, parent, name, strlen(name));
		at += sizeof parent + strlen(name) + 1;
	}
	buffer_free(&outdated);
	return ok;
}
