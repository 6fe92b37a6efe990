/* The merged tree as a file system needs it: the loaded packs over a base, with one file or folder
 * for each name. A name is spelled as in the earliest layer that has it, so that a game that minds
 * letter case finds an override. The latest layer decides whether it is a file, and which. */
#ifndef MERGED_TREE_H
#define MERGED_TREE_H

#include "cli/merged/base.h"

#include <stdatomic.h>

struct merged_node {
	uint64_t hash;                              /* of its folded path */
	uint32_t parent, first_child, next_sibling; /* indexes; 0 is the top, or none */
	uint32_t name, key;                         /* offsets in `texts` */
	bool is_folder;
	uint32_t base_file;      /* an index in `base_files`, if there is no entry */
	const pack_entry *entry; /* of a pack's file, in the view of the tree's origin */
};

/* It never changes once it is made, so any thread may use it. */
struct merged_tree {
	atomic_uint references;
	pack_view *view;
	struct merged_tree *view_owner; /* the tree that `view` is borrowed from, or NULL */
	/* If only bytes differ from an earlier tree, all below is borrowed from that one. */
	struct merged_tree *origin;
	struct merged_node *nodes; /* the first is the top */
	uint32_t count, *slots, slot_count;
	struct buffer texts, base_files;
	size_t left_out_count;
	pack_error left_out; /* which was the first, and why */
};

struct merged_status {
	uint64_t size;
	int64_t changed_ns;
	bool is_executable;
};

/* Takes over `view`, also on failure. `base` may be NULL. */
struct merged_tree *merged_create(pack_view *view, const struct base *base, pack_error *error);
/* A tree of the same packs, over the base as it is now. */
struct merged_tree *merged_recreate(struct merged_tree *old, const struct base *base,
                                    pack_error *error);
/* Like merged_create(), for a base that is as `old` has it. Quick if files were only saved again.
 */
struct merged_tree *merged_update(struct merged_tree *old, pack_view *view, const struct base *base,
                                  pack_error *error);
struct merged_tree *merged_retain(struct merged_tree *tree);
void merged_release(struct merged_tree *tree); /* accepts NULL */
/* Whether files had to be left out, and why. */
bool merged_has_gaps(const struct merged_tree *tree, pack_error *why);

/* What is at `path`, in any letter case; "" is the top. NULL with errno ENOENT or ENOMEM. */
const struct merged_node *merged_find(const struct merged_tree *tree, const char *path);
const char *merged_name(const struct merged_tree *tree, const struct merged_node *node);
/* These are for files only. The revision differs between trees if the file does. */
struct merged_status merged_status(const struct merged_tree *tree, const struct merged_node *file);
uint64_t merged_revision(const struct merged_tree *tree, const struct merged_node *file);

/* Gives a file's own bytes, or fails as stale. It may outlive its tree. */
struct merged_reader {
	pack_stream *stream; /* NULL for a file of the base */
	int fd;
	struct stamp stamp;
};

/* Close it even if this fails. */
bool merged_open(struct merged_reader *reader, const struct merged_tree *tree,
                 const struct merged_node *file, pack_error *error);
/* Reads exactly `size` bytes, which the file has to have. */
bool merged_read(struct merged_reader *reader, void *bytes, size_t size, uint64_t offset,
                 pack_error *error);
void merged_close(struct merged_reader *reader);

#endif
