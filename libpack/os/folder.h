/* Listing a folder, as quickly as the system allows. */
#ifndef OS_FOLDER_H
#define OS_FOLDER_H

#include "libpack/os/system.h"

#include <dirent.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

struct os_folder {
	int fd;
	int failure; /* an errno, or 0 */
#if OS_LINUX
	size_t at, size;
	alignas(struct dirent) char block[1 << 15];
#else
	DIR *stream;
#endif
};

/* `fd` is a newly opened folder, and stays the caller's. A failure shows in os_folder_close(). */
void os_folder_open(struct os_folder *folder, int fd);
/* The next name, "." and ".." among them; NULL at the end. *type gets DT_DIR, DT_REG and so on. */
const char *os_folder_next(struct os_folder *folder, unsigned *type);
/* False if the folder could not be read. */
bool os_folder_close(struct os_folder *folder);

#endif
