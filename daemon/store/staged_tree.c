#include "daemon/store/staged_tree.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/store/paths.h"
#include "daemon/store/subreport.h"
#include "libpack/common/hash.h"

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

struct output {
	const struct staged *tree;
	struct report *report;
	int fd;
	uint64_t done, total;
};

static bool write_block(void *context, const void *bytes, size_t size)
{
	struct output *output = context;
	output->done += size;
	return (write_all(output->fd, bytes, size) || staged_fail(output->tree, output->report)) &&
	       report_progress(output->report, "unpacking", output->done, output->total);
}

static bool write_entry(struct output *output, const struct input *input,
                        const struct input_entry *entry, const char *name)
{
	struct report *report = output->report;
	const char *path = arena_path(report->arena, output->tree->path, name);
	const bool is_folder = entry->record.kind == ZIP_FOLDER;
	output->fd = -1;
	if (!make_folders(is_folder ? path : path_parent(report->arena, path), 0777) ||
	    (!is_folder && (output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	                                      entry->record.executable ? 0777 : 0666)) < 0))
		return errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG
		               ? entry_unreadable(input->shown, entry->path,
		                                  "it cannot be a file here", report)
		               : staged_fail(output->tree, report);
	arena_own_fd(report->arena, output->fd);
	return is_folder || input_read(input, entry, write_block, output, report);
}

const struct staged *staged_tree_create(struct arena *owner, const char *folder,
                                        const char *state_folder, const struct input *input,
                                        const struct layout_pack *pack, struct report *report)
{
	struct staged *staged = NEW(owner, struct staged);
	*staged = (struct staged){ .fd = -1, .folder = folder, .hidden = true };
	if (!open_tree(owner, staged, state_folder)) {
		staged_fail(staged, report);
		return NULL;
	}
	struct output output = { .tree = staged, .report = subreport_open(report) };
	for (size_t i = 0; i < pack->count; i++)
		output.total += pack->entries[i].record.entry.size;
	for (size_t i = 0; i < pack->count; i++) {
		const char *name = pack->entries[i].path + strlen(pack->path);
		name += *name == '/';
		if (*name && !entry_is_litter(name) &&
		    !subreport_merge(output.report, report,
		                     write_entry(&output, input, &pack->entries[i], name)))
			return NULL;
	}
	return os_sync_trees(&staged->path, 1) || staged_fail(staged, report) ? staged : NULL;
}

static bool is_same_entry(const char *ours, const char *theirs, bool is_folder, struct arena *outer)
{
	struct arena *arena = arena_child(outer);
	entry_list own = { 0 }, other = { 0 };
	bool same;
	if (is_folder) {
		same = folder_list_at(arena, ours, &own) && folder_list_at(arena, theirs, &other) &&
		       own.count == other.count;
	} else {
		const struct staged file = { .fd = *arena_own_fd(
						     arena, open(ours, O_RDONLY | O_CLOEXEC)) };
		same = staged_equals(&file, theirs, arena);
	}
	LIST_EACH (entry, &own)
		same = same && is_same_entry(arena_path(arena, ours, entry->name),
		                             arena_path(arena, theirs, entry->name),
		                             entry->type == ENTRY_FOLDER, arena);
	arena_free(arena);
	return same;
}

bool staged_tree_equals(const struct staged *staged, const char *path, struct arena *scratch)
{
	return is_same_entry(staged->path, path, true, scratch);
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
