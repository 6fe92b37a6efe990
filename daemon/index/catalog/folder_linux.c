/* getdents64 spares the 32 KiB allocation and two system calls that opendir() costs per folder. */
#include "daemon/index/catalog/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

static enum entry_type type_of(int folder, const struct dirent64 *entry)
{
	unsigned type = entry->d_type;
	struct stat status;
	if (type == DT_UNKNOWN && fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		type = IFTODT(status.st_mode);
	if (type == DT_DIR)
		return ENTRY_FOLDER;
	if (type == DT_REG)
		return ENTRY_FILE;
	return type == DT_LNK ? ENTRY_LINK : ENTRY_OTHER;
}

bool folder_list(struct arena *arena, int fd, entry_list *entries)
{
	alignas(struct dirent64) char block[1 << 15];
	ssize_t size;
	while ((size = getdents64(fd, block, sizeof block)) > 0) {
		for (const char *at = block; at < block + size;) {
			const struct dirent64 *entry = (const void *)at;
			const size_t length = strlen(entry->d_name);
			if (!is_litter(entry->d_name, length))
				LIST_ADD(arena, entries,
				         (struct entry){ arena_slice(arena, entry->d_name, length),
				                         length, type_of(fd, entry) });
			at += entry->d_reclen;
		}
	}
	return size == 0;
}

int64_t file_clock_ns(void)
{
	struct timespec now;
	if (clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0)
		return 0;
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
