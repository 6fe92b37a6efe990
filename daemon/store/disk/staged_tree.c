#include "daemon/store/disk/staged_tree.h"

#include "libpack/common/hash.h"
#include "libpack/common/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A tree is locked while it is in use. A link in the state folder leads to each folder that has had
 * one, so that the next start knows where to look. */
#define TREE_PREFIX ".packd-tree-"
#define LINK_PREFIX "staging-"

static void discard(void *resource)
{
	const struct staged *staged = resource;
	remove_tree(AT_FDCWD, staged->path);
	close_quietly(staged->fd);
}

static bool open_tree(struct arena *owner, struct staged *staged, const char *state_folder)
{
	const char *link = arena_printf(owner, "%s/" LINK_PREFIX "%08x", state_folder,
	                                (unsigned)hash_text(staged->folder));
	char *path = arena_printf(owner, "%s/" TREE_PREFIX "XXXXXX", staged->folder);
	/* Without the link a crash costs only disk space. */
	if ((symlink(staged->folder, link) != 0 && errno == ENOSPC) || !mkdtemp(path))
		return false;
	staged->path = path;
	arena_defer(owner, discard, staged);
	staged->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (staged->fd >= 0) {
		(void)flock(staged->fd, LOCK_EX);
		(void)fchmod(staged->fd, 0755);
	}
	return staged->fd >= 0;
}

const struct staged *staged_tree_create(struct arena *owner, const char *folder,
                                        const char *state_folder, struct report *report)
{
	struct staged *staged = NEW(owner, struct staged);
	*staged = (struct staged){ .fd = -1, .folder = folder, .hidden = true };
	return open_tree(owner, staged, state_folder) || staged_fail(staged, report) ? staged
	                                                                             : NULL;
}

/* Calls `visit` for each name in `path`, relative to `parent`, that starts with `prefix`. */
static void visit_names(int parent, const char *path, const char *prefix,
                        void (*visit)(int folder, const char *name))
{
	const int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		close_quietly(fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
			visit(fd, entry->d_name);
	closedir(folder);
}

static void remove_if_unused(int folder, const char *name)
{
	const int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		remove_tree(folder, name);
	close_quietly(fd);
}

static void clear_folder(int state_folder, const char *link)
{
	visit_names(state_folder, link, TREE_PREFIX, remove_if_unused);
	unlinkat(state_folder, link, 0);
}

void staged_trees_recover(const char *state_folder)
{
	visit_names(AT_FDCWD, state_folder, LINK_PREFIX, clear_folder);
}
