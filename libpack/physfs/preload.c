/* libpack-physfs.so: preloaded by `packctl run --physfs`, it stands in for a few functions of
 * PhysicsFS to keep the adapter of <libpack/physfs.h> first in an unmodified game's search path. */
#include "libpack/common/io.h"
#include "libpack/common/run.h"
#include "libpack/physfs.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

/* PhysicsFS's own function of that name. */
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* A text that is kept for later, or because the game may still point to it. */
struct kept_text {
	struct kept_text *next;
	char text[];
};

static pthread_once_t connecting = PTHREAD_ONCE_INIT;
static pack_client *client;

/* Never held during a call of PhysicsFS: games call these functions from its callbacks, under its
 * own lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept_text *mounts, *real_folders;

/* Set while the adapter calls PhysicsFS, which may come back to these functions. */
static _Thread_local bool is_inside;

/* NULL if out of memory. */
static const char *keep_text(struct kept_text **list, const char *text)
{
	const size_t size = strlen(text) + 1;
	pthread_mutex_lock(&lock);
	struct kept_text *kept = *list;
	while (kept && strcmp(kept->text, text) != 0)
		kept = kept->next;
	if (!kept && (kept = malloc(sizeof *kept + size))) {
		memcpy(kept->text, text, size);
		kept->next = *list;
		*list = kept;
	}
	pthread_mutex_unlock(&lock);
	return kept ? kept->text : NULL;
}

/* ---- Staying in front ---- */

static void report(const pack_error *error)
{
	fprintf(stderr, "libpack-physfs: the game may not get the packs: %s\n", error->message);
}

static void connect_client(void)
{
	pack_error error;
	client = pack_connect(NULL, &error);
	if (!client)
		report(&error);
}

static struct kept_text *take_mounts(void)
{
	pthread_mutex_lock(&lock);
	struct kept_text *taken = mounts;
	mounts = NULL;
	pthread_mutex_unlock(&lock);
	return taken;
}

/* A mount that is in use cannot be taken away. It stays behind the new one, until next time. A name
 * of ours is the new one's too if the game has unmounted it, or has started PhysicsFS again. */
static void unmount_earlier(struct kept_text *earlier, const char *new_name)
{
	for (struct kept_text *next; earlier; earlier = next) {
		next = earlier->next;
		const bool must_stay = !new_name || strcmp(earlier->text, new_name) == 0 ||
		                       pack_physfs_listing_depth > 0;
		if (must_stay ||
		    (!PHYSFS_unmount(earlier->text) && PHYSFS_getMountPoint(earlier->text)))
			keep_text(&mounts, earlier->text);
		free(earlier);
	}
}

/* Returns `result`, that of a call that may have put something before the packs. */
static int mount_in_front(int result)
{
	if (!result || is_inside || pthread_once(&connecting, connect_client) != 0 || !client)
		return result;
	pack_error error;
	is_inside = true;
	struct kept_text *earlier = take_mounts();
	char *name = pack_physfs_mount(client, NULL, &error);
	unmount_earlier(earlier, name);
	if (name)
		keep_text(&mounts, name);
	else
		report(&error);
	free(name);
	PHYSFS_getLastErrorCode();
	is_inside = false;
	return result;
}

int PHYSFS_init(const char *program)
{
	return mount_in_front(NEXT(PHYSFS_init)(program));
}

int PHYSFS_mount(const char *folder, const char *point, int appends)
{
	return mount_in_front(NEXT(PHYSFS_mount)(folder, point, appends));
}

int PHYSFS_mountIo(PHYSFS_Io *io, const char *name, const char *point, int appends)
{
	return mount_in_front(NEXT(PHYSFS_mountIo)(io, name, point, appends));
}

int PHYSFS_mountMemory(const void *bytes, PHYSFS_uint64 size, void (*release)(void *),
                       const char *name, const char *point, int appends)
{
	return mount_in_front(NEXT(PHYSFS_mountMemory)(bytes, size, release, name, point, appends));
}

int PHYSFS_mountHandle(PHYSFS_File *file, const char *name, const char *point, int appends)
{
	return mount_in_front(NEXT(PHYSFS_mountHandle)(file, name, point, appends));
}

int PHYSFS_addToSearchPath(const char *folder, int appends)
{
	return PHYSFS_mount(folder, NULL, appends);
}

int PHYSFS_setSaneConfig(const char *organization, const char *game, const char *suffix,
                         int with_discs, int archives_first)
{
	return mount_in_front(
		NEXT(PHYSFS_setSaneConfig)(organization, game, suffix, with_discs, archives_first));
}

/* ---- Real folders ---- */

struct copier {
	const pack_view *view;
	const char *folder;
	const char *path; /* as the game spells it */
	bool ok;
};

static bool copy_bytes(const pack_view *view, const pack_entry *entry, int fd)
{
	char block[16 << 10];
	pack_stream *stream = pack_stream_open(view, entry, NULL);
	int64_t got = -1;
	while (stream && (got = pack_stream_read(stream, block, sizeof block, NULL)) > 0 &&
	       write_all(fd, block, (size_t)got))
		continue;
	pack_stream_close(stream);
	return got == 0;
}

static bool copy_file(const pack_view *view, const pack_entry *entry, char *real)
{
	static const struct timespec times[] = { { RUN_COPY_SECONDS, 0 }, { RUN_COPY_SECONDS, 0 } };
	char *slash = strrchr(real, '/');
	*slash = '\0';
	const bool has_folder = make_folders(real, 0777);
	*slash = '/';
	const int fd = has_folder ? open(real, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444) : -1;
	if (fd < 0)
		return errno == EEXIST;
	const bool ok = copy_bytes(view, entry, fd) && futimens(fd, times) == 0;
	if (close(fd) == 0 && ok)
		return true;
	unlink(real);
	return false;
}

static bool copy_path(struct copier *copier, const pack_entry *entry);

static bool copy_child(void *context, const char *name, const pack_entry *entry)
{
	struct copier *parent = context, child = *parent;
	char *path = pack_physfs_join(parent->path, *parent->path ? "/" : "", name);
	child.path = path;
	parent->ok = path && copy_path(&child, entry);
	free(path);
	return parent->ok;
}

/* `entry` is NULL for a folder. */
static bool copy_path(struct copier *copier, const pack_entry *entry)
{
	if (!entry)
		return pack_list(copier->view, copier->path, copy_child, copier, NULL) &&
		       copier->ok;
	char *real = pack_physfs_join(copier->folder, "/", copier->path);
	const bool ok = real && copy_file(copier->view, entry, real);
	free(real);
	return ok;
}

/* A folder in which `path` is a real file or folder, or NULL. Each state of the packs has its own,
 * so that no copy is ever replaced. */
static const char *copy_out(const char *path, const char *own_folder)
{
	const char *run_folder = getenv(RUN_FOLDER_VARIABLE);
	char folder[PATH_MAX];
	pack_status status;
	pack_view *view = run_folder ? pack_view_acquire(client, NULL) : NULL;
	bool ok = view && pack_stat(view, path, &status, NULL) && !(status.is_folder && own_folder);
	if (ok) {
		snprintf(folder, sizeof folder, "%s/physfs/%ld-%" PRIu64 "/", run_folder,
		         (long)getpid(), pack_change_count(client));
		/* So that no thread finds a copy half written. */
		pthread_mutex_lock(&lock);
		ok = copy_path(&(struct copier){ view, folder, path, true }, status.entry);
		pthread_mutex_unlock(&lock);
	}
	pack_view_release(view);
	return ok ? keep_text(&real_folders, folder) : NULL;
}

static bool is_our_mount(const char *name)
{
	const char *program = PHYSFS_getBaseDir();
	return client && strncmp(name, program, strlen(program)) == 0 &&
	       strncmp(name + strlen(program), PACK_PHYSFS_MARK, strlen(PACK_PHYSFS_MARK)) == 0;
}

/* Games add the path to this, and open it. A folder that the game has too stays its own. */
const char *PHYSFS_getRealDir(const char *path)
{
	const char *folder = NEXT(PHYSFS_getRealDir)(path);
	if (!folder || !is_our_mount(folder))
		return folder;
	pack_physfs_is_hidden = true;
	const char *own = NEXT(PHYSFS_getRealDir)(path);
	pack_physfs_is_hidden = false;
	const char *copied = copy_out(path + strspn(path, "/"), own);
	return copied ? copied : own ? own : PHYSFS_getBaseDir();
}
