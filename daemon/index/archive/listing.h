/* The files of one pack, folder or archived alike, read from disk when asked for: the catalog keeps
 * no list of files. Nested packs, litter and links are left out; the Info is there. */
#ifndef ARCHIVE_LISTING_H
#define ARCHIVE_LISTING_H

#include "daemon/index/pack/pack.h"
#include "daemon/support/report.h"
#include "libpack/zip/pack_file.h"
#include "libpack/zip/zip.h"

struct listed_file {
	const char *path; /* within the pack, valid UTF-8, as its author spelled it */
	const char *key;  /* folded, and unique in the pack; `path` itself if that is folded */
	uint64_t size;
	uint32_t key_length, hash;
	const char *disk_path; /* instead of `path`, if the name on disk is not that; or NULL */
	bool executable;
	bool has_links; /* it has other names on disk */
	bool has_twin;  /* another file of the pack has its key, or is a hard link to it */
	union {
		struct zip_entry zip;     /* in an archived pack */
		struct identity identity; /* in a folder */
	};
};

/* The ZIP that has a pack's files, and the way to it. */
struct listed_archive {
	struct identity identity;                 /* of the outermost ZIP */
	struct zip_entry steps[PACK_DEPTH_LIMIT]; /* each is a ZIP inside the one before */
	size_t step_count;
	struct zip_source source;
	int fd;
	const struct archive_index *index;
	const struct archive_node *node;
};

struct listing {
	const struct pack *pack;
	LIST(struct listed_file) files; /* in byte order of the keys */
	/* Files left out, and why. The pack's record may have some of the same problems. */
	problem_list problems;
	size_t unsafe;         /* left out as links, special files, or names that leave the pack */
	bool lacked_resources; /* it failed for want of descriptors or memory */
	const char *folder;    /* that the files are in, unless the pack is archived */
	struct listed_archive archive;
};

/* Lists into report->arena, which also owns whatever is kept open for listing_read(). */
bool listing_open(const struct pack *pack, struct listing *listing, struct report *report);

/* Where listings keep copies of large compressed ZIPs inside ZIPs; else nowhere. Set it before any
 * thread starts. */
void archive_set_cache_folder(const char *folder);

/* For listing many packs: it keeps the last pack's ZIP open, so that the packs nested in one ZIP do
 * not each parse it again. For one thread; `arena` owns it. */
struct archive_cursor *archive_cursor_create(struct arena *arena);
/* The listing can be read until the cursor's next use. */
bool listing_open_with(struct archive_cursor *cursor, const struct pack *pack,
                       struct listing *listing, struct report *report);
/* The same, in no particular order. A failure leaves the files that could be found. */
bool listing_gather(struct archive_cursor *cursor, const struct pack *pack, struct listing *listing,
                    struct report *report);

/* Only the files at and below `paths`, which are on disk within a folder pack, and none of which is
 * inside another. */
bool listing_gather_paths(const struct pack *pack, const text_list *paths, struct listing *listing,
                          struct report *report);

/* The files of the open `listing` as release 0.1 found them, which took every name in a ZIP that is
 * not UTF-8 for CP437. False if the ZIP has no such name, or had no such pack then. */
bool listing_as_cp437(const struct listing *listing, struct listing *old, struct arena *arena);

/* The file at a folded path, or NULL. */
const struct listed_file *listing_find(const struct listing *listing, const char *key);
/* The first file whose key starts with `length` bytes of `key`, or NULL. */
const struct listed_file *listing_first_under(const struct listing *listing, const char *key,
                                              size_t length);
/* For reading all files: a small ZIP is read at once, which saves several system calls a file. */
void listing_preload(struct listing *listing, struct arena *arena);
/* Gives a file's bytes to `sink` in blocks, with its checksum and identity checked. A sink that
 * returns false has failed the report itself. A message names the pack, the file and the cause. */
bool listing_read(const struct listing *listing, const struct listed_file *file,
                  bool (*sink)(void *context, const void *bytes, size_t size), void *context,
                  struct report *report);

#endif
