/* The copies from one file are in a folder that is named after its identity, with a link to it. */
#include "libpack/zip/nested.h"

#include "libpack/common/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SOURCE_LINK "source"
#define UNFINISHED ".part"

enum {
	BLOCK = 1 << 18,
	NAME_SIZE = 64,
	LEFT_FREE = 512 << 20,
	/* A finished copy is dated 2001, so that any later write shows. */
	FINISHED_AT = 1000000000
};

static void name_identity(const struct identity *file, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx32, file->inode,
	         file->size, (uint64_t)file->changed_ns, file->rest);
}

static bool path_of(const struct nested_zip *zip, const char *suffix, char path[PATH_MAX])
{
	char file[NAME_SIZE];
	name_identity(&zip->key.file, file);
	uint64_t steps_hash = 0;
	for (size_t i = 0; i < zip->key.step_count; i++) {
		const struct zip_entry *step = &zip->key.steps[i];
		steps_hash = hash_mix(hash_mix(hash_mix(steps_hash, step->offset), step->size),
		                      step->crc);
	}
	return zip->cache_folder &&
	       snprintf(path, PATH_MAX, "%s/" INFLATED_FOLDER "/%s/%016" PRIx64 "%s",
	                zip->cache_folder, file, steps_hash, suffix) < PATH_MAX;
}

int nested_copy_open(const struct nested_zip *zip)
{
	char path[PATH_MAX];
	struct stat status;
	const int fd = path_of(zip, "", path) ? pack_file_open(path, O_NOFOLLOW, NULL) : -1;
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (uint64_t)status.st_size == entry_key_last(&zip->key)->size &&
	    status.st_mtime == FINISHED_AT)
		return fd;
	close_quietly(fd);
	return -1;
}

static bool is_current(int copies, const char *name)
{
	char link[NAME_MAX + sizeof "/" SOURCE_LINK], now[NAME_SIZE];
	struct stat status;
	snprintf(link, sizeof link, "%s/" SOURCE_LINK, name);
	if (fstatat(copies, link, &status, 0) != 0)
		return false;
	const struct identity identity = identity_of(&status);
	name_identity(&identity, now);
	return strcmp(name, now) == 0;
}

void nested_copies_prune(const char *cache_folder)
{
	char path[PATH_MAX];
	DIR *copies = snprintf(path, sizeof path, "%s/" INFLATED_FOLDER, cache_folder) < PATH_MAX
	                      ? opendir(path)
	                      : NULL;
	if (!copies)
		return;
	for (const struct dirent *each; (each = readdir(copies));)
		if (each->d_name[0] != '.' && !is_current(dirfd(copies), each->d_name))
			remove_tree(dirfd(copies), each->d_name);
	closedir(copies);
}

/* Writing past the limit on a file's size would raise a signal in the host. */
static bool has_room(const char *folder, uint64_t size)
{
	struct statvfs space;
	struct rlimit limit;
	return statvfs(folder, &space) == 0 &&
	       (uint64_t)space.f_bavail * space.f_frsize >= size + LEFT_FREE &&
	       getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
	       (limit.rlim_cur == RLIM_INFINITY || (uint64_t)limit.rlim_cur >= size);
}

static bool prepare_folder(const struct nested_zip *zip, const char *copy)
{
	char folder[PATH_MAX], link[PATH_MAX];
	snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(copy, '/') - copy), copy);
	if (is_root_in_user_folder(folder))
		return false;
	nested_copies_prune(zip->cache_folder);
	snprintf(link, sizeof link, "%s/" SOURCE_LINK, folder);
	return make_folders(folder, 0700) && (symlink(zip->path, link) == 0 || errno == EEXIST) &&
	       has_room(folder, entry_key_last(&zip->key)->size);
}

/* What a crash left is taken over. A process that is writing is not waited for: it may be
 * suspended. */
static int claim_unfinished(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct stat opened, named;
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &opened) == 0 &&
	    stat(path, &named) == 0 && opened.st_ino == named.st_ino && ftruncate(fd, 0) == 0)
		return fd;
	close_quietly(fd);
	return -1;
}

/* Fails only if reading does. *written tells whether all of it reached `to`. */
static bool inflate_to(int to, const struct zip_source *outer, const struct zip_entry *entry,
                       bool *written, pack_error *error)
{
	unsigned char *block = malloc(BLOCK);
	struct zip_stream *stream = block ? zip_stream_open(outer, entry, error) : NULL;
	bool ok = block ? stream != NULL : error_memory(error);
	*written = ok;
	for (uint64_t at = 0; *written && at < entry->size; at += BLOCK) {
		const size_t size = entry->size - at < BLOCK ? (size_t)(entry->size - at) : BLOCK;
		ok = zip_stream_read(stream, block, size, at, error);
		*written = ok && write_all(to, block, size);
	}
	zip_stream_close(stream);
	free(block);
	return ok;
}

bool nested_copy_make(const struct nested_zip *zip, int fd, const struct zip_source *outer,
                      int *copy, pack_error *error)
{
	static const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
		                                 { .tv_sec = FINISHED_AT } };
	char path[PATH_MAX], unfinished[PATH_MAX];
	const bool is_prepared = path_of(zip, "", path) && path_of(zip, UNFINISHED, unfinished) &&
	                         prepare_folder(zip, path);
	*copy = is_prepared ? claim_unfinished(unfinished) : -1;
	if (*copy < 0)
		return true;
	bool written;
	const bool inflated = inflate_to(*copy, outer, entry_key_last(&zip->key), &written, error);
	const bool ok = identity_check(fd, &zip->key.file, error) && inflated;
	if (ok && written && futimens(*copy, times) == 0 && fsync(*copy) == 0 &&
	    rename(unfinished, path) == 0)
		return true;
	unlink(unfinished);
	close_quietly(*copy);
	*copy = -1;
	return ok;
}
