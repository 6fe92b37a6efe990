/* The loaded packs as an archive of PhysicsFS 3. See pack_physfs(3).
 *
 *	PHYSFS_mount("data", NULL, 1);
 *	pack_physfs_mount(pack_connect(NULL, &error), NULL, &error);
 *
 * All of it is in this header, so that libpack does not depend on PhysicsFS. Only
 * pack_physfs_mount() and pack_physfs_mount_view() are for programs to call.
 */
#ifndef LIBPACK_PHYSFS_H
#define LIBPACK_PHYSFS_H

#include "pack.h"

#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Follows the program's folder in the name of each mount. */
#define PACK_PHYSFS_MARK ".//"

/* How often to take a new view, if a file changes each time that it is opened. */
enum { PACK_PHYSFS_ATTEMPTS = 4 };

/* PhysicsFS holds its lock while it calls an archive, and while it opens or closes a file. */

/* A view, shared by an archive and the files that were opened in it. */
typedef struct {
	pack_view *view;
	size_t users;
} pack_physfs_view;

typedef struct {
	PHYSFS_Io io; /* PhysicsFS wants one for each archive. This one is empty. */
	pack_client *client;
	pack_physfs_view *current;
	uint64_t change_count;
	size_t users;
	char *point; /* where it is mounted: "" or such as "mods/" */
} pack_physfs_archive;

/* The disk is not touched until the file is first used. A failure then reaches the game, whereas
 * after a failure to open, PhysicsFS would quietly serve the game's own file. */
typedef struct {
	PHYSFS_Io io;
	pack_client *client;
	pack_physfs_view *origin;
	const pack_entry *entry; /* of that view */
	pack_stream *stream;     /* NULL until it is used */
	/* Of what the stream has, or of the original of a duplicate; else 0. */
	uint64_t size, revision;
} pack_physfs_file;

/* While it is set, the packs seem empty to this thread, so that it can ask what else is there. */
static __thread bool pack_physfs_is_hidden;
/* Above 0 while this thread is in a callback of a listing of the packs, which must stay mounted. */
static __thread int pack_physfs_listing_depth;

static inline int pack_physfs_fail(int code)
{
	PHYSFS_setErrorCode(code == PACK_ERROR_NOT_FOUND ? PHYSFS_ERR_NOT_FOUND
	                    : code == PACK_ERROR_MEMORY  ? PHYSFS_ERR_OUT_OF_MEMORY
	                    : code == PACK_ERROR_DAMAGED ? PHYSFS_ERR_CORRUPT
	                                                 : PHYSFS_ERR_IO);
	return 0;
}

static inline void pack_physfs_report(PHYSFS_ErrorCode code, pack_error *error)
{
	if (!error)
		return;
	error->code = code == PHYSFS_ERR_OUT_OF_MEMORY ? PACK_ERROR_MEMORY : PACK_ERROR_USAGE;
	snprintf(error->message, sizeof error->message, "cannot mount the packs in PhysicsFS: %s",
	         PHYSFS_getErrorByCode(code));
}

/* For the caller to free(); NULL if out of memory. */
static inline char *pack_physfs_join(const char *first, const char *second, const char *third)
{
	const size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
	char *text = (char *)malloc(size);
	if (text)
		snprintf(text, size, "%s%s%s", first, second, third);
	return text;
}

/* ---- The view ---- */

/* Takes over `view`, which may be NULL. */
static inline pack_physfs_view *pack_physfs_share(pack_view *view, pack_error *error)
{
	pack_physfs_view *shared = view ? (pack_physfs_view *)malloc(sizeof *shared) : NULL;
	if (shared) {
		shared->view = view;
		shared->users = 1;
	} else if (view) {
		pack_view_release(view);
		pack_physfs_report(PHYSFS_ERR_OUT_OF_MEMORY, error);
	}
	return shared;
}

static inline void pack_physfs_release(pack_physfs_view *shared)
{
	if (--shared->users)
		return;
	pack_view_release(shared->view);
	free(shared);
}

/* If packd cannot be reached, the old view stays. */
static inline const pack_view *pack_physfs_follow(pack_physfs_archive *archive)
{
	const uint64_t count = archive->client ? pack_change_count(archive->client) : 0;
	if (count == archive->change_count)
		return archive->current->view;
	pack_error error;
	pack_physfs_view *next =
		pack_physfs_share(pack_view_acquire(archive->client, &error), &error);
	if (next || error.code != PACK_ERROR_TIMEOUT)
		archive->change_count = count;
	if (next) {
		pack_physfs_release(archive->current);
		archive->current = next;
	}
	return archive->current->view;
}

/* ---- The write folder wins, or a saved file would read back as a pack's ---- */

typedef struct {
	const char *folder; /* the write folder */
	const char *point;  /* where it is mounted, or NULL */
} pack_physfs_write_folder;

static inline size_t pack_physfs_trimmed_length(const char *path)
{
	size_t length = strlen(path);
	while (length && path[length - 1] == '/')
		length--;
	return length;
}

static inline void pack_physfs_match_write_folder(void *context, const char *mounted)
{
	pack_physfs_write_folder *write = (pack_physfs_write_folder *)context;
	const size_t length = pack_physfs_trimmed_length(mounted);
	if (length == pack_physfs_trimmed_length(write->folder) &&
	    strncmp(mounted, write->folder, length) == 0)
		write->point = PHYSFS_getMountPoint(mounted);
}

static inline bool pack_physfs_is_written(const pack_physfs_archive *archive, const char *path)
{
	pack_physfs_write_folder write = { PHYSFS_getWriteDir(), NULL };
	if (write.folder)
		PHYSFS_getSearchPathCallback(pack_physfs_match_write_folder, &write);
	if (!write.point)
		return false;
	write.point += *write.point == '/';
	char *whole = pack_physfs_join(archive->point, path, "");
	char *real = whole && strncmp(whole, write.point, strlen(write.point)) == 0
	                     ? pack_physfs_join(write.folder, "/", whole + strlen(write.point))
	                     : NULL;
	struct stat status;
	const bool found = real && stat(real, &status) == 0 && S_ISREG(status.st_mode);
	free(real);
	free(whole);
	return found;
}

/* What the packs show at `path`. On failure it sets PhysicsFS's error. */
static inline bool pack_physfs_find(pack_physfs_archive *archive, const char *path,
                                    pack_status *status)
{
	if (!pack_physfs_is_hidden && pack_stat(pack_physfs_follow(archive), path, status, NULL) &&
	    (status->is_folder || !pack_physfs_is_written(archive, path)))
		return true;
	pack_physfs_fail(PACK_ERROR_NOT_FOUND);
	return false;
}

/* ---- Open files ---- */

static inline bool pack_physfs_open_stream(pack_physfs_file *file, const pack_view *view,
                                           const pack_entry *entry, pack_error *error)
{
	const uint64_t revision = pack_entry_revision(view, entry);
	if (file->revision && file->revision != revision)
		return false;
	file->stream = pack_stream_open(view, entry, error);
	if (file->stream) {
		file->size = pack_entry_size(view, entry);
		file->revision = revision;
	}
	return file->stream != NULL;
}

/* A file that has changed on disk before its first use is taken as it is now. */
static inline bool pack_physfs_use(pack_physfs_file *file)
{
	if (file->stream)
		return true;
	pack_error error;
	error.code = PACK_ERROR_STALE;
	pack_physfs_open_stream(file, file->origin->view, file->entry, &error);
	const char *path = pack_entry_path(file->origin->view, file->entry);
	for (int left = PACK_PHYSFS_ATTEMPTS;
	     !file->stream && file->client && error.code == PACK_ERROR_STALE && left; left--) {
		pack_view *view = pack_view_acquire(file->client, &error);
		if (view)
			pack_physfs_open_stream(file, view, pack_lookup(view, path), &error);
		pack_view_release(view);
	}
	return file->stream || pack_physfs_fail(error.code);
}

static inline PHYSFS_sint64 pack_physfs_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 size)
{
	pack_physfs_file *file = (pack_physfs_file *)io->opaque;
	pack_error error;
	if (!file || !pack_physfs_use(file))
		return file ? -1 : 0;
	const int64_t got = pack_stream_read(file->stream, buffer, (size_t)size, &error);
	if (got < 0)
		pack_physfs_fail(error.code);
	return got;
}

static inline PHYSFS_sint64 pack_physfs_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size)
{
	(void)io;
	(void)buffer;
	(void)size;
	PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
	return -1;
}

static inline int pack_physfs_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
	pack_physfs_file *file = (pack_physfs_file *)io->opaque;
	if (file && !pack_physfs_use(file))
		return 0;
	if (file ? pack_stream_seek(file->stream, offset, NULL) : offset == 0)
		return 1;
	PHYSFS_setErrorCode(PHYSFS_ERR_PAST_EOF);
	return 0;
}

static inline PHYSFS_sint64 pack_physfs_tell(PHYSFS_Io *io)
{
	const pack_physfs_file *file = (const pack_physfs_file *)io->opaque;
	return file && file->stream ? (PHYSFS_sint64)pack_stream_tell(file->stream) : 0;
}

/* Never fails, since few games check: that is left to the read. */
static inline PHYSFS_sint64 pack_physfs_length(PHYSFS_Io *io)
{
	pack_physfs_file *file = (pack_physfs_file *)io->opaque;
	if (!file)
		return 0;
	if (!pack_physfs_use(file)) {
		file->size = pack_entry_size(file->origin->view, file->entry);
		file->revision = pack_entry_revision(file->origin->view, file->entry);
	}
	return (PHYSFS_sint64)file->size;
}

static inline int pack_physfs_flush(PHYSFS_Io *io)
{
	(void)io;
	return 1;
}

static inline void pack_physfs_close(PHYSFS_Io *io)
{
	pack_physfs_file *file = (pack_physfs_file *)io->opaque;
	if (!file)
		return;
	pack_stream_close(file->stream);
	pack_physfs_release(file->origin);
	free(file);
}

/* A new file like `model`, but not yet used. */
static inline PHYSFS_Io *pack_physfs_copy(const pack_physfs_file *model)
{
	pack_physfs_file *file = (pack_physfs_file *)malloc(sizeof *file);
	if (!file) {
		pack_physfs_fail(PACK_ERROR_MEMORY);
		return NULL;
	}
	*file = *model;
	file->io.opaque = file;
	file->stream = NULL;
	file->origin->users++;
	return &file->io;
}

/* For each file that is opened in a ZIP that is mounted from a pack. */
static inline PHYSFS_Io *pack_physfs_duplicate(PHYSFS_Io *io)
{
	return io->opaque ? pack_physfs_copy((const pack_physfs_file *)io->opaque) : NULL;
}

static inline PHYSFS_Io pack_physfs_io(void)
{
	const PHYSFS_Io io = { 0,
		               NULL,
		               pack_physfs_read,
		               pack_physfs_write,
		               pack_physfs_seek,
		               pack_physfs_tell,
		               pack_physfs_length,
		               pack_physfs_duplicate,
		               pack_physfs_flush,
		               pack_physfs_close };
	return io;
}

static inline PHYSFS_Io *pack_physfs_open_read(void *opaque, const char *path)
{
	pack_physfs_archive *archive = (pack_physfs_archive *)opaque;
	pack_status status;
	if (!pack_physfs_find(archive, path, &status))
		return NULL;
	if (status.is_folder) {
		PHYSFS_setErrorCode(PHYSFS_ERR_NOT_A_FILE);
		return NULL;
	}
	const pack_physfs_file file = {
		archive->io, archive->client, archive->current, status.entry, NULL, 0, 0
	};
	return pack_physfs_copy(&file);
}

/* ---- Listing ---- */

typedef struct {
	char **at;
	size_t count;
	bool failed;
} pack_physfs_names;

static inline bool pack_physfs_add_name(void *context, const char *name, const pack_entry *entry)
{
	pack_physfs_names *names = (pack_physfs_names *)context;
	(void)entry;
	/* The room doubles whenever the count is a power of two. */
	char **at = names->count & (names->count - 1)
	                    ? names->at
	                    : (char **)realloc(names->at, (2 * names->count + 1) * sizeof *at);
	if (at) {
		names->at = at;
		at[names->count] = pack_physfs_join(name, "", "");
	}
	names->failed = !at || !at[names->count];
	names->count += !names->failed;
	return !names->failed;
}

static inline PHYSFS_EnumerateCallbackResult pack_physfs_add_other(void *names, const char *folder,
                                                                   const char *name)
{
	(void)folder;
	return pack_physfs_add_name(names, name, NULL) ? PHYSFS_ENUM_OK : PHYSFS_ENUM_STOP;
}

static inline void pack_physfs_free_names(pack_physfs_names *names)
{
	while (names->count)
		free(names->at[--names->count]);
	free((void *)names->at);
}

static inline int pack_physfs_compare_names(const void *a, const void *b)
{
	return PHYSFS_utf8stricmp(*(char *const *)a, *(char *const *)b);
}

/* PhysicsFS would list both Title.png and title.png, so a name is spelled as the game has it. The
 * names are copied first, since the callback may come back here and replace the view. */
static inline PHYSFS_EnumerateCallbackResult pack_physfs_enumerate(void *opaque, const char *path,
                                                                   PHYSFS_EnumerateCallback visit,
                                                                   const char *folder,
                                                                   void *context)
{
	pack_physfs_archive *archive = (pack_physfs_archive *)opaque;
	pack_physfs_names ours = { NULL, 0, false }, others = { NULL, 0, false };
	if (pack_physfs_is_hidden)
		return PHYSFS_ENUM_OK;
	pack_list(pack_physfs_follow(archive), path, pack_physfs_add_name, &ours, NULL);
	pack_physfs_is_hidden = true;
	if (ours.count)
		PHYSFS_enumerate(folder, pack_physfs_add_other, &others);
	pack_physfs_is_hidden = false;
	if (others.count)
		qsort((void *)others.at, others.count, sizeof *others.at,
		      pack_physfs_compare_names);
	PHYSFS_EnumerateCallbackResult result = PHYSFS_ENUM_OK;
	if (ours.failed || others.failed) {
		pack_physfs_fail(PACK_ERROR_MEMORY);
		result = PHYSFS_ENUM_ERROR;
	}
	for (size_t i = 0; i < ours.count && result == PHYSFS_ENUM_OK; i++) {
		char *const *known =
			others.count ? (char *const *)bsearch(&ours.at[i], others.at, others.count,
		                                              sizeof *others.at,
		                                              pack_physfs_compare_names)
				     : NULL;
		pack_physfs_listing_depth++;
		result = visit(context, folder, known ? *known : ours.at[i]);
		pack_physfs_listing_depth--;
		if (result == PHYSFS_ENUM_ERROR)
			PHYSFS_setErrorCode(PHYSFS_ERR_APP_CALLBACK);
	}
	pack_physfs_free_names(&ours);
	pack_physfs_free_names(&others);
	return result;
}

/* ---- The archive ---- */

static inline int pack_physfs_stat(void *opaque, const char *path, PHYSFS_Stat *out)
{
	pack_status status;
	if (!pack_physfs_find((pack_physfs_archive *)opaque, path, &status))
		return 0;
	out->filesize = (PHYSFS_sint64)status.size;
	out->modtime = out->createtime = status.is_folder ? -1 : status.changed_ns / 1000000000;
	out->accesstime = -1;
	out->filetype = status.is_folder ? PHYSFS_FILETYPE_DIRECTORY : PHYSFS_FILETYPE_REGULAR;
	out->readonly = 1;
	return 1;
}

static inline int pack_physfs_refuse(void *opaque, const char *path)
{
	(void)opaque;
	(void)path;
	PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
	return 0;
}

static inline PHYSFS_Io *pack_physfs_open_write(void *opaque, const char *path)
{
	pack_physfs_refuse(opaque, path);
	return NULL;
}

static inline void *pack_physfs_open_archive(PHYSFS_Io *io, const char *name, int writes,
                                             int *claimed)
{
	(void)name;
	if (!io || io->destroy != pack_physfs_close || io->opaque || writes)
		return NULL;
	pack_physfs_archive *archive = (pack_physfs_archive *)io;
	*claimed = 1;
	archive->users++;
	return archive;
}

static inline void pack_physfs_close_archive(void *opaque)
{
	pack_physfs_archive *archive = (pack_physfs_archive *)opaque;
	if (--archive->users)
		return;
	pack_physfs_release(archive->current);
	free(archive->point);
	free(archive);
}

/* Each source file that includes this header has an archiver of its own, so each needs a name. */
static inline bool pack_physfs_register(void)
{
	static const char unique = 0;
	char name[48];
	snprintf(name, sizeof name, "libpack-%p", (const void *)&unique);
	const PHYSFS_Archiver archiver = { 0,
		                           { name, "The loaded packs", "libpack", "", 0 },
		                           pack_physfs_open_archive,
		                           pack_physfs_enumerate,
		                           pack_physfs_open_read,
		                           pack_physfs_open_write,
		                           pack_physfs_open_write,
		                           pack_physfs_refuse,
		                           pack_physfs_refuse,
		                           pack_physfs_stat,
		                           pack_physfs_close_archive };
	if (PHYSFS_registerArchiver(&archiver))
		return true;
	const PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
	if (code != PHYSFS_ERR_DUPLICATE)
		PHYSFS_setErrorCode(code);
	return code == PHYSFS_ERR_DUPLICATE;
}

/* PHYSFS_getRealDir() gives a mount's name, and games expect a folder. So the name is that of the
 * program's own, spelled in a way that nothing is mounted under yet. */
static inline char *pack_physfs_free_name(void)
{
	char *name = pack_physfs_join(PHYSFS_getBaseDir(), PACK_PHYSFS_MARK, "");
	while (name && PHYSFS_getMountPoint(name)) {
		char *longer = pack_physfs_join(name, "./", "");
		free(name);
		name = longer;
	}
	PHYSFS_getLastErrorCode();
	return name;
}

/* `client` is NULL if the view is to stay. */
static inline char *pack_physfs_attach(pack_client *client, uint64_t change_count, pack_view *view,
                                       const char *point, pack_error *error)
{
	pack_physfs_view *current = pack_physfs_share(view, error);
	pack_physfs_archive *archive =
		current ? (pack_physfs_archive *)malloc(sizeof *archive) : NULL;
	if (!archive) {
		if (current) {
			pack_physfs_release(current);
			pack_physfs_report(PHYSFS_ERR_OUT_OF_MEMORY, error);
		}
		return NULL;
	}
	point = point ? point + strspn(point, "/") : "";
	archive->io = pack_physfs_io();
	archive->client = client;
	archive->current = current;
	archive->change_count = change_count;
	archive->users = 1;
	archive->point =
		pack_physfs_join(point, *point && point[strlen(point) - 1] != '/' ? "/" : "", "");
	char *name = archive->point && pack_physfs_register() ? pack_physfs_free_name() : NULL;
	if (!name || !PHYSFS_mountIo(&archive->io, name, point, 0)) {
		const PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
		pack_physfs_report(code ? code : PHYSFS_ERR_OUT_OF_MEMORY, error);
		free(name);
		name = NULL;
	}
	pack_physfs_close_archive(archive);
	return name;
}

/* Mounts the packs of `client` at `point`, or at the top if that is NULL, in front of all that is
 * mounted so far. They follow the order and the disk. The client has to outlast the mount. Returns
 * the name for PHYSFS_unmount(), to be freed with free(); or NULL. */
static inline char *pack_physfs_mount(pack_client *client, const char *point, pack_error *error)
{
	const uint64_t change_count = pack_change_count(client);
	return pack_physfs_attach(client, change_count, pack_view_acquire(client, error), point,
	                          error);
}

/* The same for one view, such as a frozen file's. It takes the view over, also if it fails. A NULL
 * view fails, and leaves `error` as it is. */
static inline char *pack_physfs_mount_view(pack_view *view, const char *point, pack_error *error)
{
	return pack_physfs_attach(NULL, 0, view, point, error);
}

#endif
