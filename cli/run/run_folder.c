#include "cli/run/run_folder.h"

#include "cli/core/params.h"
#include "cli/print/output.h"
#include "libpack/common/io.h"
#include "libpack/common/run.h"
#include "libpack/common/unicode.h"
#include "libpack/os/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX "packctl-run-"
/* Locked while packctl lives, and empty until the folder is sealed. Then it has the program's
 * process id and a `struct made` for each of our files, so that another packctl can clear up. */
#define RECORD ".made"

enum { NAMED_LIMIT = 20, CLOCK_WAIT_MS = 20 };

struct made {
	uint64_t inode, size;
	int64_t modified_ns;
};

struct run_folder {
	char path[PATH_MAX];
	int record; /* -1 once it is closed */
};

/* Walking allocates nothing that it cannot do without, as it may run at any exit. */
struct walk {
	void (*visit)(struct walk *walk, int parent, const char *name, const struct stat *status);
	bool removes_folders; /* those that are left empty */
	bool is_incomplete;
	dev_t device;
	char path[PATH_MAX]; /* of the file being visited; cut short if need be */
	struct buffer made;
	bool owns_all;
	size_t kept_count;
	struct buffer kept; /* a line for each of the first few */
};

static void walk_folder(struct walk *walk, int parent, const char *name);

static void walk_entry(struct walk *walk, int parent, const char *name)
{
	const size_t length = strlen(walk->path);
	snprintf(walk->path + length, sizeof walk->path - length, "/%s", name);
	struct stat status;
	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    (S_ISDIR(status.st_mode) && status.st_dev != walk->device)) {
		walk->is_incomplete = true;
	} else if (!S_ISDIR(status.st_mode)) {
		walk->visit(walk, parent, name, &status);
	} else {
		if (walk->removes_folders)
			fchmodat(parent, name, (status.st_mode & 07777) | S_IRWXU, 0);
		walk_folder(walk, parent, name);
		if (walk->removes_folders)
			unlinkat(parent, name, AT_REMOVEDIR);
	}
	walk->path[length] = '\0';
}

static void walk_folder(struct walk *walk, int parent, const char *name)
{
	const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		close_quietly(fd);
		walk->is_incomplete = true;
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *each = entry->d_name;
		if (strcmp(each, ".") != 0 && strcmp(each, "..") != 0 &&
		    (parent != AT_FDCWD || strcmp(each, RECORD) != 0))
			walk_entry(walk, fd, each);
	}
	closedir(folder);
}

static void walk_all(struct walk *walk, const struct run_folder *folder)
{
	walk->device = (dev_t)stamp_at(folder->path).device;
	memcpy(walk->path, folder->path, sizeof walk->path);
	walk_folder(walk, AT_FDCWD, folder->path);
}

static struct made made_of(const struct stat *status)
{
	const struct stamp stamp = stamp_of(status);
	return (struct made){ stamp.inode, stamp.size, stamp.modified_ns };
}

static int compare_made(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct made));
}

static void note_file(struct walk *walk, int parent, const char *name, const struct stat *status)
{
	(void)parent;
	(void)name;
	const struct made made = made_of(status);
	buffer_add(&walk->made, &made, sizeof made);
}

static void remove_if_ours(struct walk *walk, int parent, const char *name,
                           const struct stat *status)
{
	const struct made made = made_of(status);
	const size_t count = walk->made.length / sizeof made;
	if (walk->owns_all || status->st_mtim.tv_sec == RUN_COPY_SECONDS ||
	    (count && bsearch(&made, walk->made.data, count, sizeof made, compare_made))) {
		walk->is_incomplete |= unlinkat(parent, name, 0) != 0;
	} else if (walk->kept_count++ < NAMED_LIMIT) {
		buffer_add_text(&walk->kept, "\n  ");
		buffer_add_text(&walk->kept, walk->path);
	}
}

static bool read_record(int record, struct walk *walk)
{
	char block[4096];
	int64_t got;
	while ((got = read_at(record, block, sizeof block, sizeof(pid_t) + walk->made.length)) >
	               0 &&
	       !walk->made.failed)
		buffer_add(&walk->made, block, (size_t)got);
	walk->owns_all = lseek(record, 0, SEEK_END) == 0;
	return got == 0 && !walk->made.failed;
}

void run_folder_close(struct run_folder *folder)
{
	const int record = folder->record;
	struct walk walk = { .visit = remove_if_ours, .removes_folders = true };
	if (record < 0)
		return;
	folder->record = -1;
	if (read_record(record, &walk)) {
		walk_all(&walk, folder);
		snprintf(walk.path + strlen(walk.path), sizeof "/" RECORD, "/" RECORD);
		/* While the record is there, the next run tries again. */
		if (!walk.is_incomplete && unlink(walk.path) == 0)
			rmdir(folder->path);
	}
	close(record);
	if (walk.kept_count)
		notice("kept %s that the program wrote, in a temporary folder:%s%s",
		       counted(walk.kept_count, "file"), walk.kept.failed ? "" : walk.kept.data,
		       walk.kept_count > NAMED_LIMIT
		               ? keep_printf("\n  and more under %s", folder->path)
		               : "");
	buffer_free(&walk.made);
	buffer_free(&walk.kept);
}

static void release_folder(void *folder)
{
	run_folder_close(folder);
	free(folder);
}

static void clear_if_abandoned(const char *path)
{
	struct run_folder folder = { .record = -1 };
	struct stat status;
	if (strlen(path) + sizeof "/" RECORD > sizeof folder.path || lstat(path, &status) != 0 ||
	    !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return;
	memcpy(folder.path, path, strlen(path));
	folder.record = open(keep_printf("%s/" RECORD, path), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	pid_t program = 0;
	if (folder.record >= 0 && flock(folder.record, LOCK_EX | LOCK_NB) == 0 &&
	    read_at(folder.record, &program, sizeof program, 0) >= 0 &&
	    (program <= 0 || (kill(program, 0) != 0 && errno == ESRCH)))
		run_folder_close(&folder);
	close_quietly(folder.record);
}

static void clear_abandoned(const char *parent)
{
	DIR *folder = opendir(parent);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (starts_with(entry->d_name, PREFIX))
			clear_if_abandoned(keep_printf("%s/%s", parent, entry->d_name));
	}
	closedir(folder);
}

_Noreturn static void fail_to_write(const char *path)
{
	fail(PACK_ERROR_IO, "cannot write in %s: %s\n  try: setting TMPDIR to another folder", path,
	     strerror(errno));
}

struct run_folder *run_folder_create(void)
{
	const char *parent = absolute_path(os_temporary_folder());
	/* packd has to be told the path, in JSON. */
	if (!utf8_is_valid(parent, strlen(parent)) || strlen(parent) > PATH_MAX / 2)
		parent = "/tmp";
	clear_abandoned(parent);
	struct run_folder *folder = check_alloc(calloc(1, sizeof *folder));
	folder->record = -1;
	keep(folder, release_folder);
	snprintf(folder->path, sizeof folder->path, "%s/" PREFIX "XXXXXX", parent);
	if (!mkdtemp(folder->path))
		fail_to_write(parent);
	/* The record gets its name only once it is locked. */
	const char *unlocked = keep_printf("%s/" RECORD ".new", folder->path);
	folder->record = open(unlocked, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (folder->record < 0 || flock(folder->record, LOCK_EX) != 0 ||
	    rename(unlocked, keep_printf("%s/" RECORD, folder->path)) != 0) {
		const int cause = errno;
		remove_tree(AT_FDCWD, folder->path);
		errno = cause;
		fail_to_write(parent);
	}
	return folder;
}

const char *run_folder_path(const struct run_folder *folder)
{
	return folder->path;
}

void run_folder_seal(struct run_folder *folder)
{
	struct walk walk = { .visit = note_file };
	walk_all(&walk, folder);
	if (walk.made.failed)
		fail_for_memory();
	if (walk.made.length)
		qsort(walk.made.data, walk.made.length / sizeof(struct made), sizeof(struct made),
		      compare_made);
	const pid_t nobody = 0;
	const bool ok = write_all(folder->record, &nobody, sizeof nobody) &&
	                write_all(folder->record, walk.made.data, walk.made.length);
	const int cause = errno;
	buffer_free(&walk.made);
	if (!ok && ftruncate(folder->record, 0) == 0)
		errno = cause;
	if (!ok)
		fail_to_write(folder->path);
	/* Whatever the program writes has to get a later time than our files. */
	const int64_t sealed = os_file_clock_ns();
	for (int waited = 0; waited < CLOCK_WAIT_MS && os_file_clock_ns() <= sealed; waited++)
		sleep_ms(1);
}

void run_folder_lend(const struct run_folder *folder, pid_t program)
{
	if (pwrite(folder->record, &program, sizeof program, 0) < 0)
		notice("cannot write in %s: %s", folder->path, strerror(errno));
}
