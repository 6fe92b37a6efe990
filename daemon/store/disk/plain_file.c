#include "daemon/store/disk/plain_file.h"

#include <fcntl.h>

bool plain_file_open(struct plain_file *file, const char *path, struct report *report)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(*arena_own_fd(report->arena, fd), &status) != 0)
		return report_errno(report, "cannot read %s", path);
	*file = (struct plain_file){ path, fd, stamp_of(&status) };
	return S_ISREG(status.st_mode) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s is neither a file nor a folder\n  try: save it to a file first",
	                   path);
}

bool plain_file_read(const struct plain_file *file, byte_sink *sink, void *context,
                     struct report *report)
{
	char *block = NEW_ARRAY(report->arena, char, READ_BLOCK);
	int64_t got = 1;
	for (uint64_t at = 0, size = file->stamp.size; at < size && got > 0; at += (uint64_t)got) {
		got = read_at(file->fd, block,
		              size - at < READ_BLOCK ? (size_t)(size - at) : READ_BLOCK, at);
		if (got > 0 && !sink(context, block, (size_t)got))
			return false;
	}
	struct stat status;
	if (got < 0 || fstat(file->fd, &status) != 0)
		return report_errno(report, "cannot read %s", file->path);
	const struct stamp now = stamp_of(&status);
	return (got > 0 && stamp_same(&file->stamp, &now)) ||
	       report_fail(report, PACK_ERROR_STALE,
	                   "%s changed while it was read\n  try: again, once it is complete",
	                   file->path);
}
