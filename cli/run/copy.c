#include "cli/run/copy.h"

#include "cli/print/progress.h"
#include "cli/run/tree_source.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 << 10, EMPTY_DIGEST = 1 };

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct tree_path *)a)->path, ((const struct tree_path *)b)->path);
}

struct tree_paths tree_paths_of(const struct merged_tree *tree)
{
	struct tree_paths paths = { keep_array(tree->count, sizeof *paths.at), 0 };
	/* By node; NULL for what is no folder, or lies under a file. A parent comes before its
	 * child. */
	const char **prefixes = keep_array(tree->count, sizeof *prefixes);
	prefixes[0] = "";
	for (uint32_t i = 1; i < tree->count; i++) {
		const struct merged_node *node = &tree->nodes[i];
		if (!prefixes[node->parent])
			continue;
		const char *path =
			keep_printf("%s%s", prefixes[node->parent], merged_name(tree, node));
		paths.at[paths.count++] = (struct tree_path){ path, node };
		prefixes[i] = node->is_folder ? keep_printf("%s/", path) : NULL;
	}
	qsort(paths.at, paths.count, sizeof *paths.at, compare_paths);
	return paths;
}

static uint64_t digest_add(uint64_t digest, const void *bytes, size_t size)
{
	return (uint64_t)libdeflate_crc32((uint32_t)(digest >> 32), bytes, size) << 32 |
	       libdeflate_adler32((uint32_t)digest, bytes, size);
}

void fail_to_copy_to(const char *path)
{
	fail(PACK_ERROR_IO, "cannot write %s: %s\n  try: a folder that is writable and has room",
	     path, strerror(errno));
}

void fail_for_changing_files(void)
{
	fail(PACK_ERROR_STALE,
	     "the files keep changing on disk\n  try: the same again, once they are "
	     "written");
}

bool copy_file(const struct merged_tree *tree, const struct merged_node *file, const char *to,
               mode_t mode, uint64_t *digest)
{
	const struct merged_status status = merged_status(tree, file);
	const int fd = to ? open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	                         mode | (status.is_executable ? 0111 : 0))
	                  : -1;
	if (to && fd < 0)
		fail_to_copy_to(to);
	char block[BLOCK_SIZE];
	pack_error error;
	struct merged_reader reader;
	bool ok = merged_open(&reader, tree, file, &error);
	int cause = 0;
	*digest = EMPTY_DIGEST;
	for (uint64_t at = 0; ok && !cause && at < status.size; at += BLOCK_SIZE) {
		const size_t size =
			status.size - at < BLOCK_SIZE ? (size_t)(status.size - at) : BLOCK_SIZE;
		ok = merged_read(&reader, block, size, at, &error);
		if (ok)
			*digest = digest_add(*digest, block, size);
		if (ok && to && !write_all(fd, block, size))
			cause = errno;
	}
	merged_close(&reader);
	if (to && close(fd) != 0)
		cause = errno;
	errno = cause;
	if (cause)
		fail_to_copy_to(to);
	if (!ok && error.code != PACK_ERROR_STALE)
		fail_with(&error);
	return ok;
}

bool digest_file(const char *path, uint64_t *digest)
{
	char block[BLOCK_SIZE];
	const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	int64_t got = -1;
	*digest = EMPTY_DIGEST;
	for (uint64_t at = 0; fd >= 0 && (got = read_at(fd, block, sizeof block, at)) > 0;
	     at += (uint64_t)got)
		*digest = digest_add(*digest, block, (size_t)got);
	close_quietly(fd);
	return got == 0;
}

void copy_progress(int64_t start_ms, const char *folder, size_t done, size_t total)
{
	if (progress_is_due(start_ms))
		progress_show(NULL, keep_printf("exporting to %s", folder), done, total);
}

static bool copy_all(const struct merged_tree *tree, const char *folder)
{
	const struct tree_paths paths = tree_paths_of(tree);
	const int64_t start_ms = clock_ms();
	if (!remove_tree(AT_FDCWD, folder) || mkdir(folder, 0777) != 0)
		fail_to_copy_to(folder);
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = keep_printf("%s/%s", folder, paths.at[i].path);
		uint64_t digest;
		copy_progress(start_ms, folder, i, paths.count);
		if (!paths.at[i].node->is_folder) {
			if (!copy_file(tree, paths.at[i].node, path, 0444, &digest))
				return false;
		} else if (mkdir(path, 0777) != 0) {
			fail_to_copy_to(path);
		}
	}
	progress_clear();
	return true;
}

void copy_tree(pack_client *client, const char *base, const char *folder)
{
	for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
		const struct merged_tree *tree = current_tree(client, base, target_folder(folder));
		if (copy_all(tree, folder)) {
			warn_of_left_out(tree);
			return;
		}
	}
	fail_for_changing_files();
}
