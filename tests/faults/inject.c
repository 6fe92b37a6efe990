/* Fails, holds or kills packd at its Nth allocation or system call of a chosen kind.
 *
 * The orders are in the file that PACK_FAULTS names, which a test maps too and may change at any
 * time. The allocator is replaced for the whole process, so the libraries' allocations fail as
 * well; system calls come here by the linker's --wrap. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* These and the layout of `orders` are repeated in tests/scenarios/faults.py. */
enum kind {
	OWN_ALLOCATE = 1,
	LIBRARY_ALLOCATE = 2,
	WRITE = 4,
	SYNC = 8,
	RENAME = 16,
	CREATE = 32,
	UNLINK = 64,
	WATCH = 128
};
enum action { FAIL_ONCE, FAIL_FROM, KILL, HOLD };
enum quirk {
	NO_EXCHANGE = 1,   /* as on older ZFS */
	LOWER_FOLDERS = 2, /* as in an overlay: only a new folder can be renamed */
	MOUNT_BELOW = 4,   /* what is under a folder named "mount" is on another file system */
	IGNORE_CASE = 8
};

static struct orders {
	atomic_uint kinds; /* 0 disarms, and lets a held step go on */
	atomic_uint action, nth;
	atomic_uint seen, fired;
	atomic_uint plain_file_system; /* as on NFS: no O_TMPFILE, and no flags for renameat2() */
	atomic_uint quirks;            /* of the file system */
	atomic_uint clock_lead;        /* seconds by which the times of files lag the clock */
} * orders;

__attribute__((constructor)) static void map_orders(void)
{
	const char *path = getenv("PACK_FAULTS");
	if (!path)
		return;
	const int fd = open(path, O_RDWR | O_CLOEXEC);
	void *mapped = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED)
		abort();
	close(fd);
	orders = mapped;
}

static bool is_due(enum kind kind)
{
	if (!orders || !(orders->kinds & kind))
		return false;
	const unsigned number = ++orders->seen;
	return number == orders->nth || (number > orders->nth && orders->action == FAIL_FROM);
}

/* Whether the step is to fail. */
static bool fire(int cause)
{
	orders->fired++;
	if (orders->action == KILL)
		raise(SIGKILL);
	if (orders->action == HOLD) {
		while (orders->kinds)
			usleep(1000);
		return false;
	}
	errno = cause;
	return true;
}

static bool fails(enum kind kind, int cause)
{
	return is_due(kind) && fire(cause);
}

#ifdef SANITIZED
#define ALLOCATOR(name) __asm__("__interceptor_" #name)
#else
#define ALLOCATOR(name) __asm__("__libc_" #name)
#endif

void *true_malloc(size_t size) ALLOCATOR(malloc);
void *true_calloc(size_t nmemb, size_t size) ALLOCATOR(calloc);
void *true_realloc(void *ptr, size_t size) ALLOCATOR(realloc);

/* The linker's names for the bounds of packd's own code. */
extern const char code_start[] __asm__("__executable_start"), code_end[] __asm__("etext");

static bool allocation_fails(const void *caller)
{
	const uintptr_t at = (uintptr_t)caller;
	const bool own = at >= (uintptr_t)code_start && at < (uintptr_t)code_end;
#ifdef SANITIZED
	/* What a thread allocates before packd's code has, is the sanitizer setting it up. */
	static _Thread_local bool under_way;
	under_way |= own;
	if (!under_way)
		return false;
#endif
	return fails(own ? OWN_ALLOCATE : LIBRARY_ALLOCATE, ENOMEM);
}

void *malloc(size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : true_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : true_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return size && allocation_fails(__builtin_return_address(0)) ? NULL
	                                                             : true_realloc(ptr, size);
}

/* Starts the definition of wrap_NAME(), which may call real_NAME(). */
#define WRAP(type, name, parameters)                          \
	type real_##name parameters __asm__("__real_" #name); \
	type wrap_##name parameters __asm__("__wrap_" #name); \
	type wrap_##name parameters

#define WRAP_STEP(name, kind, cause, parameters, arguments)             \
	WRAP(int, name, parameters)                                     \
	{                                                               \
		return fails(kind, cause) ? -1 : real_##name arguments; \
	}

/* A sanitizer's own versions of these two go around malloc(). */
WRAP(char *, strndup, (const char *text, size_t most))
{
	const size_t length = strnlen(text, most);
	char *copy = fails(OWN_ALLOCATE, ENOMEM) ? NULL : true_calloc(length + 1, 1);
	return copy ? memcpy(copy, text, length) : NULL;
}

WRAP(char *, strdup, (const char *text))
{
	return wrap_strndup(text, SIZE_MAX);
}

/* Only files fill up: a write to a pipe or an eventfd is no step. */
static bool write_is_due(int fd)
{
	struct stat status;
	return orders && (orders->kinds & WRITE) && fstat(fd, &status) == 0 &&
	       S_ISREG(status.st_mode) && is_due(WRITE);
}

/* A write that fails or is killed gets half way first. */
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size))
{
	if (!write_is_due(fd))
		return real_write(fd, bytes, size);
	const ssize_t half = real_write(fd, bytes, size / 2);
	return fire(ENOSPC) ? -1 : half;
}

WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t offset))
{
	return write_is_due(fd) && fire(ENOSPC) ? -1 : real_pwrite64(fd, bytes, size, offset);
}

WRAP(ssize_t, writev, (int fd, const struct iovec *parts, int count))
{
	return write_is_due(fd) && fire(ENOSPC) ? -1 : real_writev(fd, parts, count);
}

static bool unsupported(bool needs_more, int cause)
{
	if (!needs_more || !orders || !orders->plain_file_system)
		return false;
	errno = cause;
	return true;
}

static bool has_quirk(enum quirk quirk)
{
	return orders && (orders->quirks & quirk);
}

/* A copy of the absolute `path` in which each name is spelled as its folder has it. */
static const char *respell(const char *path, char spelled[static PATH_MAX])
{
	if (!has_quirk(IGNORE_CASE) || *path != '/' || strlen(path) >= PATH_MAX)
		return path;
	memcpy(spelled, path, strlen(path) + 1);
	for (char *name = spelled; (name = strchr(name, '/')) && *++name;) {
		const size_t length = strcspn(name, "/");
		const char first = *name;
		*name = '\0';
		DIR *folder = opendir(spelled);
		*name = first;
		for (const struct dirent *entry; folder && (entry = readdir(folder));)
			if (strlen(entry->d_name) == length &&
			    strncasecmp(entry->d_name, name, length) == 0)
				memcpy(name, entry->d_name, length);
		if (folder)
			closedir(folder);
	}
	return spelled;
}

#define RESPELL(path) respell(path, (char[PATH_MAX]){ 0 })

WRAP(int, stat64, (const char *path, struct stat *status))
{
	return real_stat64(RESPELL(path), status);
}

WRAP(int, lstat64, (const char *path, struct stat *status))
{
	return real_lstat64(RESPELL(path), status);
}

static bool is_lower_folder(const char *path)
{
	struct stat status;
	return has_quirk(LOWER_FOLDERS) && !strstr(path, "/.") &&
	       real_lstat64(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool quirk_refuses(const char *from, const char *to, unsigned flags)
{
	const bool crosses =
		has_quirk(MOUNT_BELOW) && !strstr(from, "/mount/") != !strstr(to, "/mount/");
	const bool lacks_flag = has_quirk(NO_EXCHANGE) && flags == RENAME_EXCHANGE;
	if (!lacks_flag && !crosses && !is_lower_folder(from) && !is_lower_folder(to))
		return false;
	errno = lacks_flag ? EINVAL : EXDEV;
	return true;
}

WRAP(int, open64, (const char *path, int flags, ...))
{
	const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
	va_list arguments;
	va_start(arguments, flags);
	const mode_t mode = nameless || (flags & O_CREAT) ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return unsupported(nameless, EOPNOTSUPP) ? -1 : real_open64(RESPELL(path), flags, mode);
}

WRAP(int, openat64, (int folder, const char *path, int flags, ...))
{
	va_list arguments;
	va_start(arguments, flags);
	const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return real_openat64(folder, RESPELL(path), flags, mode);
}

WRAP(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags))
{
	if (unsupported(flags != 0, EINVAL) || quirk_refuses(from, to, flags) || fails(RENAME, EIO))
		return -1;
	return real_renameat2(a, RESPELL(from), b, RESPELL(to), flags);
}

WRAP(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
	const int result = real_clock_gettime(clock, now);
	if (result == 0 && orders && clock != CLOCK_MONOTONIC)
		now->tv_sec += orders->clock_lead;
	return result;
}

/* clang-format off */
WRAP_STEP(fsync, SYNC, EIO, (int fd), (fd))
WRAP_STEP(fdatasync, SYNC, EIO, (int fd), (fd))
WRAP_STEP(rename, RENAME, EIO, (const char *from, const char *to), (from, to))
WRAP_STEP(renameat, RENAME, EIO, (int a, const char *from, int b, const char *to), (a, from, b, to))
WRAP_STEP(link, CREATE, ENOSPC, (const char *from, const char *to), (from, to))
WRAP_STEP(linkat, CREATE, ENOSPC, (int a, const char *from, int b, const char *to, int flags),
          (a, from, b, RESPELL(to), flags))
WRAP_STEP(symlinkat, CREATE, ENOSPC, (const char *target, int at, const char *path),
          (target, at, path))
WRAP_STEP(mkdir, CREATE, ENOSPC, (const char *path, mode_t mode), (path, mode))
WRAP_STEP(mkdirat, CREATE, ENOSPC, (int at, const char *path, mode_t mode), (at, path, mode))
WRAP_STEP(unlink, UNLINK, EIO, (const char *path), (path))
WRAP_STEP(unlinkat, UNLINK, EIO, (int at, const char *path, int flags), (at, path, flags))
WRAP_STEP(inotify_add_watch, WATCH, ENOSPC, (int fd, const char *path, uint32_t mask),
          (fd, path, mask))
/* clang-format on */
