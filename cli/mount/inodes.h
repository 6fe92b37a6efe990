/* The names that the kernel has been told of, and caches for good.
 *
 * Each spelling of a path has an inode of its own, and an inode never changes. When its file does,
 * the kernel is told to forget the name, and whoever has the old inode open goes on with the old
 * bytes. That is what lets the kernel open and read files without asking us. */
#ifndef MOUNT_INODES_H
#define MOUNT_INODES_H

#include "cli/merged/tree.h"

#include <pthread.h>

enum { TOP_ID = 1 };

struct inode {
	struct inode *previous, *next; /* among those that are current */
	uint64_t parent, lookups;
	struct merged_tree *tree;
	const struct merged_node *node; /* NULL for a name that the kernel knows to be absent */
	bool is_current;
	bool was_read;
	bool awaits_update; /* a read found it stale, and is waiting */
	const char *name;   /* the end of `path` */
	char path[];
};

/* Every function needs the lock. */
struct inodes {
	pthread_mutex_t lock;
	pthread_cond_t updated;
	struct inode *top, *first;
	void *by_name; /* for tsearch() */
	size_t absent_count;
	int64_t changed_ns; /* of the latest tree */
};

/* Takes over `tree`. */
bool inodes_open(struct inodes *inodes, struct merged_tree *tree);
struct inode *inode_at(const struct inodes *inodes, uint64_t id);
uint64_t inode_id(const struct inode *inode);

/* Counts a lookup. NULL with ENOENT for an absent name that must not be cached, or with ENOMEM. */
struct inode *inodes_look_up(struct inodes *inodes, uint64_t parent, const char *name);
void inodes_forget(struct inodes *inodes, struct inode *inode, uint64_t lookups);
/* Moves on to `tree`. Adds each name that the kernel has to forget to `outdated`, as its parent's
 * id and its text with a NUL. False, with nothing changed, if out of memory. */
bool inodes_update(struct inodes *inodes, struct merged_tree *tree, struct buffer *outdated);

#endif
