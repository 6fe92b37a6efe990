#include "libpack/zip/pack_file.h"

#include "libpack/common/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

static bool fail_stale(pack_error *error)
{
	return error_set(error, PACK_ERROR_STALE, "it has changed on disk");
}

struct identity identity_of(const struct stat *status)
{
	const struct stamp stamp = stamp_of(status);
	const uint64_t rest = hash_mix(hash_mix(0, stamp.device), (uint64_t)stamp.modified_ns);
	return (struct identity){ stamp.inode, stamp.size, stamp.changed_ns, (uint32_t)rest };
}

bool identity_same(const struct identity *a, const struct identity *b)
{
	return a->inode == b->inode && a->size == b->size && a->changed_ns == b->changed_ns &&
	       a->rest == b->rest;
}

bool identity_check(int fd, const struct identity *identity, pack_error *error)
{
	struct stat status;
	if (fd < 0)
		return true;
	if (fstat(fd, &status) != 0)
		return error_errno(error, "cannot examine it");
	const struct identity now = identity_of(&status);
	return identity_same(&now, identity) || fail_stale(error);
}

/* The kernel takes PATH_MAX bytes at a time. */
static int open_in_steps(const char *path, int flags)
{
	char step[PATH_MAX];
	int folder = AT_FDCWD;
	while (folder != -1 && strnlen(path, sizeof step) == sizeof step) {
		const char *slash = memrchr(path, '/', sizeof step);
		if (!slash)
			break;
		memcpy(step, path, (size_t)(slash - path));
		step[slash - path] = '\0';
		const int next = openat(folder, step, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		close_quietly(folder);
		folder = next;
		path = slash + 1;
	}
	const int fd = folder == -1 ? -1 : openat(folder, path, flags);
	close_quietly(folder);
	return fd;
}

int pack_file_open(const char *path, int flags, pack_error *error)
{
	const int fd = open_in_steps(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	const int cause = errno;
	if (fd >= 0)
		return fd;
	if (cause == ENOENT || cause == ENOTDIR || os_is_nofollow_error(cause))
		fail_stale(error);
	else
		error_format_errno(error, "cannot open it");
	errno = cause;
	return -1;
}

void *alloc_contents(uint64_t size, pack_error *error)
{
	char *bytes = size < SIZE_MAX / 2 ? malloc((size_t)size + 1) : NULL;
	if (bytes)
		bytes[size] = '\0';
	else
		error_format(error, PACK_ERROR_MEMORY, "out of memory for %" PRIu64 " bytes", size);
	return bytes;
}

bool file_reader_open(struct file_reader *reader, const char *path, const struct identity *identity,
                      pack_error *error)
{
	const int fd = pack_file_open(path, O_NOFOLLOW, error);
	*reader = (struct file_reader){ fd, true, *identity, NULL };
	return fd >= 0 && identity_check(fd, identity, error);
}

bool file_reader_open_entry(struct file_reader *reader, int fd, const struct identity *identity,
                            const struct zip_source *source, const struct zip_entry *entry,
                            struct zip_restarts *restarts, pack_error *error)
{
	*reader = (struct file_reader){ fd, false, *identity,
		                        zip_stream_open_with(source, entry, restarts, error) };
	return identity_check(fd, identity, error) && reader->zip;
}

static bool read_plain(int fd, void *bytes, size_t size, uint64_t offset, pack_error *error)
{
	const int64_t got = read_at(fd, bytes, size, offset);
	if (got < 0)
		return error_errno(error, "the read failed");
	return (size_t)got == size || fail_stale(error);
}

bool file_reader_read(struct file_reader *reader, void *bytes, size_t size, uint64_t offset,
                      pack_error *error)
{
	const bool ok = reader->zip ? zip_stream_read(reader->zip, bytes, size, offset, error)
	                            : read_plain(reader->fd, bytes, size, offset, error);
	return identity_check(reader->fd, &reader->identity, error) && ok;
}

void file_reader_close(struct file_reader *reader)
{
	zip_stream_close(reader->zip);
	if (reader->owns_fd)
		close_quietly(reader->fd);
	*reader = (struct file_reader){ 0 };
}
