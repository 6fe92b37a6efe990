/* The files of a pack that is a folder on disk, or a lone file. */
#include "daemon/index/archive/gather.h"

#include "libpack/common/unicode.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

struct walk {
	struct listing *listing;
	struct report *report;
	struct arena *arena;
	struct buffer *path, *disk_path; /* of the current entry, within the pack */
	DIR *open[FOLDER_DEPTH_LIMIT + 1];
	bool ok;
};

static void close_folders(void *context)
{
	struct walk *walk = context;
	for (size_t i = 0; i < COUNT_OF(walk->open); i++)
		if (walk->open[i])
			closedir(walk->open[i]);
}

static const char *whole_path(struct walk *walk)
{
	const struct origin origin = { buffer_text(walk->path), 0 };
	return origin_text(walk->arena, walk->listing->pack->site.path, origin);
}

/* What has vanished is no failure: its pack is about to get a new record. */
static void fail_to_list(struct walk *walk)
{
	const int cause = errno;
	if (cause == ENOENT && walk->path->length)
		return;
	walk->listing->lacked_resources |= is_shortage(cause);
	const char *path = whole_path(walk);
	errno = cause;
	if (walk->ok || is_shortage(cause))
		walk->ok = report_errno(walk->report, "cannot list %s", path);
}

static void add_problem(struct walk *walk, enum severity severity, const char *message)
{
	problem_add(walk->arena, &walk->listing->problems, severity,
	            (struct origin){ buffer_text(walk->path), 0 }, "%s", message);
}

static void add_file(struct walk *walk, const struct stat *status)
{
	const char *path = buffer_text(walk->path), *disk_path = buffer_text(walk->disk_path);
	if (walk->path->length > PATH_LENGTH_LIMIT) {
		add_problem(walk, SEVERITY_WARNING,
		            "left out: its path is longer than the limit of 16,384 bytes");
		return;
	}
	const struct listed_file file = {
		.path = arena_slice(walk->arena, path, walk->path->length),
		.size = (uint64_t)status->st_size,
		.disk_path =
			strcmp(path, disk_path) == 0 ? NULL : arena_text(walk->arena, disk_path),
		.executable = status->st_mode & S_IXUSR,
		.has_links = status->st_nlink > 1,
		.identity = identity_of(status),
	};
	LIST_ADD(walk->arena, &walk->listing->files, file);
}

/* Some unzips leave "gfx\x.png" as one name. It means here what it meant in the ZIP. */
static bool split_at_backslashes(struct walk *walk, size_t start)
{
	bool usable = true;
	for (const char *at = walk->path->data + start;; at++) {
		const size_t length = strcspn(at, "\\");
		usable &= length && !is_litter(at, length) && !is_pack_name(at, length);
		at += length;
		if (!*at)
			break;
	}
	add_problem(walk, usable ? SEVERITY_ADVICE : SEVERITY_WARNING,
	            usable ? "the backslash in its name is read as '/'; rename it"
	                   : "left out: its name has a backslash; rename it");
	for (char *at = walk->path->data + start; (at = strchr(at, '\\'));)
		*at = '/';
	return usable;
}

static bool add_name(struct walk *walk, const char *name, size_t length)
{
	if (walk->path->length) {
		buffer_add(walk->path, "/", 1);
		buffer_add(walk->disk_path, "/", 1);
	}
	const size_t start = walk->path->length;
	buffer_add(walk->disk_path, name, length);
	if (utf8_is_valid(name, length)) {
		buffer_add(walk->path, name, length);
	} else {
		utf8_add_windows_1252(walk->path, name, length);
		add_problem(walk, SEVERITY_ADVICE,
		            "its name is not UTF-8 and is read as Windows-1252; rename it");
	}
	buffer_check(walk->path);
	buffer_check(walk->disk_path);
	return !memchr(name, '\\', length) || split_at_backslashes(walk, start);
}

static void walk_folder(struct walk *walk, int fd, size_t depth);

static void enter_folder(struct walk *walk, int parent, const char *name, size_t depth)
{
	if (depth < FOLDER_DEPTH_LIMIT)
		walk_folder(walk,
		            openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
		            depth + 1);
	else
		add_problem(walk, SEVERITY_ERROR, "left out: folders nest past the limit of 128");
}

static void visit(struct walk *walk, int folder, const char *name, bool is_folder, size_t depth)
{
	struct stat status = { .st_mode = S_IFDIR };
	if (!is_folder && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
		fail_to_list(walk);
	} else if (S_ISDIR(status.st_mode)) {
		enter_folder(walk, folder, name, depth);
	} else if (S_ISREG(status.st_mode)) {
		add_file(walk, &status);
	} else {
		walk->listing->unsafe++;
		add_problem(walk, SEVERITY_WARNING,
		            S_ISLNK(status.st_mode)
		                    ? "left out: a symbolic link inside a pack is not followed"
		                    : "left out: it is not a regular file");
	}
}

static bool is_member(const struct walk *walk, const char *name)
{
	const text_list *members = &walk->listing->pack->site.members;
	return members->count &&
	       bsearch(&name, members->at, members->count, sizeof name, compare_texts);
}

/* Takes over `fd`, which is -1 if opening it has just failed. */
static void walk_folder(struct walk *walk, int fd, size_t depth)
{
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		close_quietly(fd);
		fail_to_list(walk);
		return;
	}
	walk->open[depth] = folder;
	const size_t path_length = walk->path->length, disk_length = walk->disk_path->length;
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(folder);
		if (!entry)
			break;
		const size_t length = strlen(entry->d_name);
		if (is_litter(entry->d_name, length) || is_pack_name(entry->d_name, length) ||
		    (!depth && is_member(walk, entry->d_name)))
			continue;
		if (add_name(walk, entry->d_name, length))
			visit(walk, fd, entry->d_name, entry->d_type == DT_DIR, depth);
		buffer_truncate(walk->path, path_length);
		buffer_truncate(walk->disk_path, disk_length);
	}
	if (errno)
		fail_to_list(walk);
	walk->open[depth] = NULL;
	closedir(folder);
}

/* Goes down a folder at a time, since any of them may have become a link. */
static void visit_path(struct walk *walk, int top, const char *path)
{
	char *name = arena_text(walk->arena, path);
	int *owned = arena_own_fd(walk->arena, -1);
	buffer_truncate(walk->path, 0);
	buffer_truncate(walk->disk_path, 0);
	for (size_t depth = 0; depth <= FOLDER_DEPTH_LIMIT; depth++) {
		const int folder = depth ? *owned : top;
		char *slash = strchr(name, '/');
		if (slash)
			*slash = '\0';
		if (!add_name(walk, name, strlen(name)))
			break;
		if (!slash) {
			visit(walk, folder, name, false, depth);
			break;
		}
		const int next =
			openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (next < 0) {
			fail_to_list(walk);
			break;
		}
		close_quietly(*owned);
		*owned = next;
		name = slash + 1;
	}
	close_quietly(*owned);
	*owned = -1;
}

/* It may be a link, which reading a pack's file never follows. */
static void add_lone_file(struct walk *walk)
{
	const char *path = walk->listing->pack->site.path, *name = path_name(path);
	char real[PATH_MAX];
	struct stat status;
	if (stat(path, &status) != 0) {
		fail_to_list(walk);
		return;
	}
	if (!realpath(path, real))
		snprintf(real, sizeof real, "%s", path); /* a file that is yet to get its name */
	const char *slash = strrchr(real, '/');
	walk->listing->folder = arena_slice(walk->arena, real, (size_t)(slash - real));
	if (!add_name(walk, name, strlen(name)))
		return;
	buffer_truncate(walk->disk_path, 0);
	buffer_add_text(walk->disk_path, slash + 1);
	add_file(walk, &status);
}

static int compare_problems(const void *a, const void *b)
{
	const struct problem *x = a, *y = b;
	const int order = strcmp(x->origin.file, y->origin.file);
	return order ? order : strcmp(x->message, y->message);
}

static int compare_inodes(const void *a, const void *b)
{
	const uint64_t x = (*(struct listed_file *const *)a)->identity.inode;
	const uint64_t y = (*(struct listed_file *const *)b)->identity.inode;
	return (x > y) - (x < y);
}

static void find_hard_links(struct arena *arena, const struct listing *listing)
{
	LIST(struct listed_file *) linked = { 0 };
	LIST_EACH (file, &listing->files)
		if (file->has_links)
			LIST_ADD(arena, &linked, file);
	LIST_SORT(&linked, compare_inodes);
	for (size_t i = 1; i < linked.count; i++)
		if (compare_inodes(&linked.at[i - 1], &linked.at[i]) == 0)
			linked.at[i - 1]->has_twin = linked.at[i]->has_twin = true;
}

static struct walk *start_walk(struct listing *listing, struct report *report)
{
	struct arena *arena = report->arena;
	struct walk *walk = NEW(arena, struct walk);
	walk->listing = listing;
	walk->report = report;
	walk->arena = arena;
	walk->path = arena_buffer(arena);
	walk->disk_path = arena_buffer(arena);
	walk->ok = true;
	arena_defer(arena, close_folders, walk);
	return walk;
}

static bool end_walk(const struct walk *walk)
{
	find_hard_links(walk->arena, walk->listing);
	listing_add_keys(walk->arena, walk->listing);
	LIST_SORT(&walk->listing->problems, compare_problems);
	return walk->ok;
}

bool gather_folder(struct listing *listing, struct report *report)
{
	struct walk *walk = start_walk(listing, report);
	if (site_is_lone_file(&listing->pack->site))
		add_lone_file(walk);
	else
		walk_folder(walk, pack_file_open(listing->pack->site.path, O_DIRECTORY, NULL), 0);
	return end_walk(walk);
}

bool listing_gather_paths(const struct pack *pack, const text_list *paths, struct listing *listing,
                          struct report *report)
{
	*listing = (struct listing){ .pack = pack, .folder = pack->site.path };
	struct walk *walk = start_walk(listing, report);
	const int top =
		*arena_own_fd(walk->arena, pack_file_open(pack->site.path, O_DIRECTORY, NULL));
	if (top < 0)
		fail_to_list(walk);
	for (size_t i = 0; walk->ok && i < paths->count; i++)
		visit_path(walk, top, paths->at[i]);
	return end_walk(walk);
}
