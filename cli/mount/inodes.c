#include "cli/mount/inodes.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The kernel never says that it has dropped an absent name, so these would pile up. */
enum { ABSENT_LIMIT = 100000 };

static int compare_names(const void *first, const void *second)
{
	const struct inode *a = first, *b = second;
	return a->parent != b->parent ? (a->parent < b->parent ? -1 : 1) : strcmp(a->path, b->path);
}

static struct inode *inode_create(uint64_t parent, const char *folder, const char *name)
{
	const size_t start = *folder ? strlen(folder) + 1 : 0, size = start + strlen(name) + 1;
	struct inode *inode = calloc(1, sizeof *inode + size);
	if (!inode)
		return NULL;
	snprintf(inode->path, size, "%s%s%s", folder, *folder ? "/" : "", name);
	inode->parent = parent;
	inode->name = inode->path + start;
	return inode;
}

static void bind_to(struct inode *inode, struct merged_tree *tree, const struct merged_node *node)
{
	merged_retain(tree);
	merged_release(inode->tree);
	inode->tree = tree;
	inode->node = node;
}

static void note_time(struct inodes *inodes)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	inodes->changed_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool inodes_open(struct inodes *inodes, struct merged_tree *tree)
{
	*inodes = (struct inodes){ .lock = PTHREAD_MUTEX_INITIALIZER,
		                   .updated = PTHREAD_COND_INITIALIZER,
		                   .top = inode_create(0, "", "") };
	if (inodes->top) {
		inodes->top->is_current = true;
		bind_to(inodes->top, tree, tree->nodes);
	}
	merged_release(tree);
	note_time(inodes);
	return inodes->top != NULL;
}

struct inode *inode_at(const struct inodes *inodes, uint64_t id)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands back what inode_id() gave */
	return id == TOP_ID ? inodes->top : (struct inode *)(uintptr_t)id;
}

uint64_t inode_id(const struct inode *inode)
{
	return (uintptr_t)inode;
}

/* Later lookups get another inode. This one is freed once the kernel has forgotten it. */
static void retire(struct inodes *inodes, struct inode *inode)
{
	if (inode->is_current) {
		tdelete(inode, &inodes->by_name, compare_names);
		*(inode->previous ? &inode->previous->next : &inodes->first) = inode->next;
		if (inode->next)
			inode->next->previous = inode->previous;
		inodes->absent_count -= !inode->node;
		inode->is_current = false;
	}
	if (!inode->lookups) {
		merged_release(inode->tree);
		free(inode);
	}
}

/* Frees `inode` on failure. */
static struct inode *add(struct inodes *inodes, struct inode *inode)
{
	struct merged_tree *tree = inodes->top->tree;
	const struct merged_node *node = merged_find(tree, inode->path);
	const bool is_wanted = node || (errno == ENOENT && inodes->absent_count < ABSENT_LIMIT);
	const int cause = is_wanted ? ENOMEM : errno;
	if (!is_wanted || !tsearch(inode, &inodes->by_name, compare_names)) {
		free(inode);
		errno = cause;
		return NULL;
	}
	bind_to(inode, tree, node);
	inode->is_current = true;
	inode->next = inodes->first;
	if (inode->next)
		inode->next->previous = inode;
	inodes->first = inode;
	inodes->absent_count += !node;
	return inode;
}

struct inode *inodes_look_up(struct inodes *inodes, uint64_t parent, const char *name)
{
	struct inode *inode = inode_create(parent, inode_at(inodes, parent)->path, name);
	if (!inode)
		return NULL;
	struct inode *const *known = tfind(inode, &inodes->by_name, compare_names);
	if (known)
		free(inode);
	inode = known ? *known : add(inodes, inode);
	if (inode && inode->node)
		inode->lookups++;
	return inode;
}

void inodes_forget(struct inodes *inodes, struct inode *inode, uint64_t lookups)
{
	if (inode == inodes->top)
		return;
	inode->lookups -= lookups;
	if (!inode->lookups)
		retire(inodes, inode);
}

/* ---- What has changed between two trees ---- */

/* Whether `node` of the new tree is what the inode has. */
static bool is_unchanged(const struct inode *inode, const struct merged_tree *tree,
                         const struct merged_node *node)
{
	if (!node || !inode->node)
		return !node && !inode->node && errno == ENOENT;
	if (node->is_folder || inode->node->is_folder)
		return node->is_folder == inode->node->is_folder;
	return merged_revision(tree, node) == merged_revision(inode->tree, inode->node);
}

bool inodes_update(struct inodes *inodes, struct merged_tree *tree, struct buffer *outdated)
{
	size_t most = 0;
	for (const struct inode *inode = inodes->first; inode; inode = inode->next)
		most += sizeof inode->parent + strlen(inode->name) + 1;
	if (!buffer_reserve(outdated, most))
		return false;
	for (struct inode *inode = inodes->first, *next; inode; inode = next) {
		const struct merged_node *node = merged_find(tree, inode->path);
		next = inode->next;
		if (is_unchanged(inode, tree, node)) {
			bind_to(inode, tree, node);
			continue;
		}
		/* Nobody has seen its old bytes, so the waiting read may have the new ones. */
		if (inode->awaits_update && !inode->was_read && node && !node->is_folder &&
		    merged_status(tree, node).size == merged_status(inode->tree, inode->node).size)
			bind_to(inode, tree, node);
		buffer_add(outdated, &inode->parent, sizeof inode->parent);
		buffer_add(outdated, inode->name, strlen(inode->name) + 1);
		retire(inodes, inode);
	}
	bind_to(inodes->top, tree, tree->nodes);
	note_time(inodes);
	pthread_cond_broadcast(&inodes->updated);
	return true;
}
