/* Copying files out of the merged tree. A failure ends the program. */
#ifndef RUN_COPY_H
#define RUN_COPY_H

#include "cli/merged/export_record.h"
#include "cli/merged/tree.h"

/* How often to start again with a new tree, if files change while they are read. */
enum { COPY_ATTEMPTS = 4 };

struct tree_path {
	const char *path;
	const struct merged_node *node;
};

/* Every file and folder but the top, in byte order of their paths. */
struct tree_paths {
	struct tree_path *at;
	size_t count;
};

struct tree_paths tree_paths_of(const struct merged_tree *tree);

/* Gives *digest, and unless `to` is NULL, makes that new file. False if the file was stale. */
bool copy_file(const struct merged_tree *tree, const struct merged_node *file, const char *to,
               mode_t mode, uint64_t *digest);
/* The same digest of a file on disk. False if that cannot be read. */
bool digest_file(const char *path, uint64_t *digest);
/* Shows the progress of work that began at `start_ms`, once that is long ago. */
void copy_progress(int64_t start_ms, const char *folder, size_t done, size_t total);
_Noreturn void fail_to_copy_to(const char *path);
_Noreturn void fail_for_changing_files(void);

/* Makes `folder`, with the tree as it is now in read-only files. `base` may be NULL. */
void copy_tree(pack_client *client, const char *base, const char *folder);

#endif
