#include "daemon/store/disk/paths.h"

#include "daemon/index/pack/name.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_parent(struct arena *arena, const char *path)
{
	const size_t length = (size_t)(path_name(path) - path);
	return length > 1 ? arena_slice(arena, path, length - 1) : "/";
}

static const char *real_path(struct arena *arena, const char *path)
{
	char real[PATH_MAX];
	if (realpath(path, real))
		return arena_text(arena, real);
	if (errno == ENOMEM)
		out_of_memory();
	return NULL;
}

bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool path_within(struct arena *scratch, const char *path, const char *folder)
{
	for (path = real_path(scratch, path); path;
	     path = path[1] ? path_parent(scratch, path) : NULL)
		if (is_same_file(path, folder))
			return true;
	return false;
}

bool path_exists(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0;
}

bool folder_make(const char *path, struct report *report)
{
	return make_folders(path, 0777) || report_errno(report, "cannot make %s", path);
}

bool path_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_nearest_folder(struct arena *arena, const char *path)
{
	while (path[1] && !path_is_folder(path))
		path = path_parent(arena, path);
	return path;
}

bool path_would_join(const char *path, const char *source, struct arena *arena)
{
	const char *folder = path_nearest_folder(arena, path);
	if (!path_within(arena, folder, source))
		return false;
	for (; path[1] && !is_same_file(path, source); path = path_parent(arena, path))
		if (is_litter(path_name(path), strlen(path_name(path))))
			return !path_within(arena,
			                    path_nearest_folder(arena, path_parent(arena, path)),
			                    source);
	return true;
}

const char *path_tidy(const char *path, struct report *report)
{
	struct arena *arena = report->arena;
	if (*path != '/' || strlen(path) >= PATH_MAX) {
		report_format(report, PACK_ERROR_USAGE,
		              "\"%.200s\" is not an absolute path of at most %d bytes", path,
		              PATH_MAX - 1);
		return NULL;
	}
	const char *tidy = "/";
	for (const char *at = path; *(at += strspn(at, "/"));) {
		const char *name = arena_slice(arena, at, strcspn(at, "/"));
		at += strlen(name);
		struct stat status;
		if (strcmp(name, "..") != 0) {
			tidy = strcmp(name, ".") == 0 ? tidy : arena_path(arena, tidy, name);
			continue;
		}
		const bool is_link = lstat(tidy, &status) == 0 && S_ISLNK(status.st_mode);
		const char *target = is_link ? real_path(arena, tidy) : NULL;
		tidy = path_parent(arena, target ? target : tidy);
	}
	return tidy;
}

const char *id_given(const char *text, struct report *report)
{
	const size_t length = strlen(text);
	const char *id = is_pack_name(text, length)
	                         ? arena_slice(report->arena, text, length - strlen(".pack"))
	                         : text;
	const char *fault = id_fault(id);
	if (!fault && strlen(pack_file_name(report->arena, id, NULL)) > NAME_MAX)
		fault = "is too long for a file name";
	if (!fault)
		return id;
	report_format(report, PACK_ERROR_USAGE,
	              "the id \"%.300s\" %s\n  try: an id such as org.example.mod", id, fault);
	return NULL;
}

const char *pack_file_name(struct arena *arena, const char *id, const char *version)
{
	const char *stem = version ? arena_printf(arena, "%s_%s", id, version) : id;
	if (version && !strchr(version, '_') &&
	    name_version_matching(stem, version) == stem + strlen(id) + 1)
		return arena_printf(arena, "%s.pack", stem);
	/* The end of an id such as "level_2" must not pass for its version. */
	return arena_printf(arena, name_version(id) ? "%s_0.pack" : "%s.pack", id);
}

const char *first_writable_root(const struct config *config, struct report *report)
{
	struct arena *arena = report->arena;
	LIST_EACH (root, &config->roots) {
		const char *folder = path_nearest_folder(arena, *root);
		struct stat status;
		const bool in_the_way =
			folder != *root && (lstat(*root, &status) == 0 || errno != ENOENT);
		if (!in_the_way && access(folder, W_OK | X_OK) == 0)
			return *root;
	}
	report_format(report, PACK_ERROR_REFUSED,
	              "no root of this workspace can be written\n  roots: %s\n"
	              "  try: add a folder of your own, with --root DIR or in packd.conf",
	              config->roots.count ? texts_join(arena, &config->roots, ", ", 8) : "none");
	return NULL;
}
