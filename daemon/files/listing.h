/* The files of one pack, folder or archived alike, read from disk when asked for: the catalog keeps
 * no list of files. Nested packs, litter and links are left out; the Info is there. */
#ifndef FILES_LISTING_H
#define FILES_LISTING_H

#include "daemon/catalog/pack.h"
#include "daemon/support/report.h"

struct listed_file {
	const char *path; /* within the pack, valid UTF-8, as its author spelled it */
	const char *key;  /* folded; no two files share one */
	uint64_t size;
};

struct listing {
	const struct pack *pack;
	LIST(struct listed_file) files; /* in byte order of the keys */
	problem_list problems;          /* files left out or unreadable, and why */
};

/* Lists into report->arena, which also owns whatever is kept open for listing_read(). */
bool listing_open(const struct pack *pack, struct listing *listing, struct report *report);
/* The file at a folded path, or NULL. */
const struct listed_file *listing_find(const struct listing *listing, const char *key);
/* Gives a file's bytes to `sink` in blocks, with its checksum and identity checked. A sink that
 * returns false has failed the report itself. A message names the pack, the file and the cause. */
bool listing_read(const struct listing *listing, const struct listed_file *file,
                  bool (*sink)(void *context, const void *bytes, size_t size), void *context,
                  struct report *report);

#endif
