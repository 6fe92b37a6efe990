/* A merged tree as a FUSE file system. The only user of libfuse3. */
#ifndef MOUNT_FILESYSTEM_H
#define MOUNT_FILESYSTEM_H

#include "cli/merged/tree.h"

struct filesystem;

/* Takes over `tree`. NULL on failure, which has been explained on standard error. */
struct filesystem *filesystem_mount(const char *folder, struct merged_tree *tree);
/* Answers the kernel, on one thread, until the folder is unmounted. */
void filesystem_serve(struct filesystem *filesystem);
/* Once this returns, no program sees an earlier tree, except through a file that it has open. For
 * one thread at a time, while another serves. False if out of memory. */
bool filesystem_show(struct filesystem *filesystem, struct merged_tree *tree);
/* Returns once a read has found a file of the latest tree changed on disk. */
void filesystem_await_stale(struct filesystem *filesystem);
/* Whether no tree has been shown since that read, which is then forgotten. */
bool filesystem_take_stale(struct filesystem *filesystem);

#endif
