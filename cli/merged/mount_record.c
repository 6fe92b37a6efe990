#include "cli/merged/mount_record.h"

#include "libpack/common/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_ROOM = 32, ATTEMPTS = 100 };

static void records_folder(char path[PATH_MAX - NAME_ROOM])
{
	snprintf(path, PATH_MAX - NAME_ROOM, "%s/packctl-mounts-%ju", os_temporary_folder(),
	         (uintmax_t)geteuid());
}

/* Anyone can make a folder of that name, and its files say what to unmount. */
static bool is_private(const char *folder)
{
	struct stat status;
	if (lstat(folder, &status) != 0)
		return false;
	errno = EPERM;
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022);
}

static bool fill(int fd, const char *folder)
{
	return fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0 &&
	       write_all(fd, folder, strlen(folder));
}

bool mount_record_create(const char *folder, char record[PATH_MAX], pack_error *error)
{
	char records[PATH_MAX - NAME_ROOM], hidden[PATH_MAX], real[PATH_MAX];
	records_folder(records);
	int fd = -1;
	/* The end of another mount may remove the folder at any moment. */
	for (int attempt = 0; fd < 0 && attempt < ATTEMPTS; attempt++) {
		snprintf(hidden, sizeof hidden, "%s/.XXXXXX", records);
		if ((mkdir(records, 0700) == 0 || errno == EEXIST) && is_private(records))
			fd = mkostemp(hidden, O_CLOEXEC);
	}
	/* It gets its name only once it is locked. */
	if (fd >= 0 && fill(fd, folder) && realpath(records, real) &&
	    snprintf(record, PATH_MAX, "%s/%s", real, strrchr(hidden, '.') + 1) < PATH_MAX &&
	    rename(hidden, record) == 0)
		return true;
	error_format(error, PACK_ERROR_IO,
	             "cannot write in %s: %s\n  try: setting TMPDIR to another folder", records,
	             strerror(errno));
	if (fd >= 0)
		mount_record_remove(hidden);
	close_quietly(fd);
	return false;
}

void mount_record_remove(const char *record)
{
	char records[PATH_MAX];
	snprintf(records, sizeof records, "%.*s", (int)(strrchr(record, '/') - record), record);
	unlink(record);
	rmdir(records);
}

static void visit_record(const char *record, mount_record_fn *visit, void *context)
{
	char folder[PATH_MAX];
	struct flock lock = { .l_type = F_WRLCK };
	const int fd = open(record, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const int64_t size = fd < 0 ? -1 : read_at(fd, folder, sizeof folder - 1, 0);
	if (size >= 0 && fcntl(fd, F_GETLK, &lock) == 0) {
		folder[size] = '\0';
		const pid_t holder = lock.l_pid > 0 ? lock.l_pid : -1;
		visit(context, record, folder, lock.l_type == F_UNLCK ? 0 : holder);
	}
	close_quietly(fd);
}

void mount_records_visit(mount_record_fn *visit, void *context)
{
	char records[PATH_MAX - NAME_ROOM], record[PATH_MAX];
	records_folder(records);
	DIR *listing = is_private(records) ? opendir(records) : NULL;
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (*entry->d_name != '.' &&
		    snprintf(record, sizeof record, "%s/%s", records, entry->d_name) < PATH_MAX)
			visit_record(record, visit, context);
	closedir(listing);
	/* The last helper may have removed its record, but not yet the folder. */
	rmdir(records);
}
