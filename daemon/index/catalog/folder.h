/* What a scan needs from a folder on disk. */
#ifndef CATALOG_FOLDER_H
#define CATALOG_FOLDER_H

#include "daemon/index/catalog/tree.h"

struct entry {
	const char *name;
	size_t length;
	enum entry_type type;
};

typedef LIST(struct entry) entry_list;

/* Adds the entries of a newly opened folder, litter aside, in no order. False with errno set. */
bool folder_list(struct arena *arena, int fd, entry_list *entries);
bool folder_list_at(struct arena *arena, const char *path, entry_list *entries);
/* The same where a folder that cannot be listed may count as empty. */
entry_list folder_entries(struct arena *arena, const char *path);

struct folder_info {
	struct info info;
	struct stamp stamp;  /* of the Info file */
	bool self_contained; /* nothing but that file, read without an error, went into `info` */
	int read_errno;      /* the errno of a read that failed, or 0 */
};

/* Reads the metadata of the folder pack `fd`, which has `entries`. */
void folder_read_info(struct arena *arena, int fd, const entry_list *entries,
                      struct folder_info *result);
/* The version that the Info of the folder pack at `path` gives, or NULL. */
const char *folder_version(struct arena *arena, const char *path);

#endif
