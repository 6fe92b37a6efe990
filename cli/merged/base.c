#include "cli/merged/base.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINK_LIMIT = 40 };

struct base_walk {
	const struct base *base;
	base_visit_fn *visit;
	void *context;
	struct buffer path, source;
};

/* A folder that is being read, and those above it. */
struct open_folder {
	const char *real;
	const struct open_folder *parent;
};

bool path_is_within(const char *path, const char *folder)
{
	const size_t length = strlen(folder);
	return strncmp(path, folder, length) == 0 &&
	       (!path[length] || path[length] == '/' || length == 1);
}

/* Valid until the next call. Out of memory, it is "", which names nothing. */
static const char *source_of(struct base_walk *walk, const char *real)
{
	const char *covered = walk->base->covered;
	if (!covered || !path_is_within(real, covered))
		return *real ? real : "/";
	if (!walk->source.failed)
		buffer_truncate(&walk->source, 0);
	buffer_printf(&walk->source, ".%s", real + strlen(covered));
	return walk->source.failed ? "" : walk->source.data;
}

/* Goes from the folder `real` along `path`. realpath() would look through the mount. */
static bool resolve(struct base_walk *walk, struct buffer *real, const char *path, int *links_left)
{
	if (*path == '/')
		buffer_truncate(real, 0);
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		const size_t before = real->length;
		if (length <= 2 && strspn(path, ".") == length) {
			const char *slash = length == 2 ? strrchr(real->data, '/') : NULL;
			buffer_truncate(real, slash ? (size_t)(slash - real->data) : before);
			continue;
		}
		buffer_printf(real, "/%.*s", (int)length, path);
		if (real->failed)
			return false;
		char target[PATH_MAX];
		const ssize_t size =
			readlink(source_of(walk, real->data), target, sizeof target - 1);
		if (size < 0 && errno != EINVAL)
			return false;
		if (size < 0)
			continue;
		target[size] = '\0';
		buffer_truncate(real, before);
		errno = ELOOP;
		if (--*links_left < 0 || !resolve(walk, real, target, links_left))
			return false;
	}
	return true;
}

static bool is_left_out(const struct base *base, const char *real, const struct open_folder *parent)
{
	for (; parent; parent = parent->parent)
		if (strcmp(parent->real, real) == 0)
			return true;
	return base->skipped && path_is_within(real, base->skipped);
}

static bool visit_unreadable(struct base_walk *walk)
{
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
		return true;
	return errno != ENOMEM && walk->visit(walk->context, walk->path.data, NULL, NULL);
}

static bool walk_folder(struct base_walk *walk, const struct open_folder *folder);

static bool walk_entry(struct base_walk *walk, const struct open_folder *parent, const char *name)
{
	struct buffer real = { 0 };
	struct stat status;
	int links_left = LINK_LIMIT;
	const size_t before = walk->path.length;
	buffer_printf(&walk->path, "%s%s", before ? "/" : "", name);
	buffer_add_text(&real, parent->real);
	bool ok = !walk->path.failed && !real.failed;
	if (ok && (!resolve(walk, &real, name, &links_left) ||
	           lstat(source_of(walk, real.data), &status) != 0)) {
		ok = !real.failed && visit_unreadable(walk);
	} else if (ok && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	           !is_left_out(walk->base, real.data, parent)) {
		ok = walk->visit(walk->context, walk->path.data, source_of(walk, real.data),
		                 &status);
		if (ok && S_ISDIR(status.st_mode))
			ok = walk_folder(walk, &(struct open_folder){ real.data, parent });
	}
	buffer_truncate(&walk->path, before);
	buffer_free(&real);
	return ok && !walk->source.failed;
}

static int is_not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool walk_folder(struct base_walk *walk, const struct open_folder *folder)
{
	const char *source = source_of(walk, folder->real);
	if (walk->base->entering)
		walk->base->entering(walk->base->context, source);
	struct dirent **entries;
	const int count = scandir(source, &entries, is_not_dots, alphasort);
	if (count < 0)
		return folder->parent && visit_unreadable(walk);
	bool ok = true;
	for (int i = 0; i < count; i++) {
		ok = ok && walk_entry(walk, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	if (!ok)
		errno = ENOMEM;
	return ok;
}

bool base_walk(const struct base *base, base_visit_fn *visit, void *context, pack_error *error)
{
	struct base_walk walk = { .base = base, .visit = visit, .context = context };
	/* "" is the top, so that a name can always be added after a '/'. */
	const struct open_folder top = { base->path[1] ? base->path : "", NULL };
	const bool ok = walk_folder(&walk, &top) ||
	                error_errno(error, "cannot read the base %s", base->path);
	buffer_free(&walk.path);
	buffer_free(&walk.source);
	return ok;
}
