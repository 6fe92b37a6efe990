/* One ZIP's entries, sorted out into the packs that they belong to. */
#ifndef ARCHIVE_ARCHIVE_INDEX_H
#define ARCHIVE_ARCHIVE_INDEX_H

#include "daemon/index/archive/code_page.h"
#include "daemon/index/pack/pack.h"
#include "daemon/support/map.h"
#include "libpack/zip/nested.h"

enum { PATH_LENGTH_LIMIT = 16384 }; /* of a file within its pack or archive, in bytes */

/* What one file on disk may still cost, with all that is nested in it. It grows with the file's
 * size, so that only a ZIP made to multiply its contents runs out. */
struct archive_budget {
	uint64_t inflated, memory;
	bool spent;
};

struct archive_budget archive_budget_for(uint64_t file_size);
bool archive_spend_memory(struct archive_budget *budget, uint64_t bytes, pack_error *error);

struct archive_entry {
	struct zip_entry zip;
	const char *path; /* within its pack */
	uint32_t next;    /* the next file of that pack, as an index */
	uint16_t length;
	uint8_t kind; /* an enum zip_kind */
	bool names_a_pack : 1, executable : 1;
};

/* The ZIP itself, a folder in it that is a pack, or a ZIP in it. */
struct archive_node {
	const char *path;  /* within the ZIP; "" for the ZIP itself */
	uint32_t parent;   /* an index */
	unsigned depth;    /* packs around it; at PACK_DEPTH_LIMIT it is not looked into */
	bool right_inside; /* no plain folder is between it and its parent */
	bool is_folder;
	const struct archive_entry *zip; /* set if it is a ZIP, which has an index of its own */
	const struct archive_entry *info;
	uint32_t first, last, count; /* its files, in the ZIP's order */
	size_t unsafe;               /* entries left out that a plain unzip would trip over */
	size_t more_left_out;        /* entries left out past those that `problems` names */
	problem_list problems;
};

/* What to index. A folder that holds everything is unwrapped if it has one of the two names. */
struct archive_origin {
	struct zip_source source;
	const char *file_name, *other_name;
	unsigned depth;
	enum name_source names;
};

struct archive_index {
	struct archive_origin origin;
	bool names_guessed; /* some were not UTF-8 */
	struct zip_source source;
	struct archive_entry *entries;
	size_t count;
	LIST(struct archive_node) nodes; /* parents first */
	struct map node_by_key;
	/* The name of a pack folder that holds everything and was not unwrapped, or NULL. */
	const char *sole_pack;
};

/* Both escape when memory runs out, unless the archive asked for very much at once. */
bool archive_index_read(struct arena *arena, const struct archive_origin *origin,
                        struct archive_budget *budget, struct archive_index *index,
                        pack_error *error);

/* Which copy a large compressed ZIP would have, and the open file on disk that it comes from. */
struct archive_copy {
	struct nested_zip zip;
	int fd;
};

/* Indexes the ZIP that `node` of `outer` is; `arena` owns what it is read through. Without `copy`
 * nothing is written, and only reading it from front to back is quick. */
bool archive_index_nested(struct arena *arena, const struct archive_index *outer,
                          const struct archive_node *node, const struct archive_copy *copy,
                          struct archive_budget *budget, struct archive_index *index,
                          pack_error *error);
/* A stream that `arena` owns; NULL on failure. */
struct zip_stream *archive_stream_open(struct arena *arena, const struct zip_source *zip,
                                       const struct zip_entry *entry, pack_error *error);
/* Reads the deflated ZIP `entry` through one. */
bool archive_stream_nested(struct arena *arena, const struct zip_source *outer,
                           const struct zip_entry *entry, struct zip_source *nested,
                           pack_error *error);

/* The last two steps of archive_index_read(): taking one extra folder off every path, and giving
 * the entries to their packs. */
void archive_index_unwrap(struct arena *arena, const struct archive_origin *origin,
                          struct archive_index *index);
bool archive_index_assign(struct arena *arena, struct archive_index *index,
                          struct archive_budget *budget, pack_error *error);
/* Warns that the entry `name` is left out, `why` being such as "it is a symbolic link". */
void archive_warn(struct arena *arena, struct archive_node *node, const char *name,
                  const char *why);
/* The same for one that counts as unsafe. */
void archive_leave_out(struct arena *arena, struct archive_node *node, const char *name,
                       const char *why);

#endif
