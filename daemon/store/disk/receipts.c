#include "daemon/store/disk/receipts.h"

#include "daemon/support/log.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *link_path(struct arena *arena, const char *folder, enum receipt_kind kind,
                             const struct stamp *stamp)
{
	return arena_printf(arena, "%s/%s-%" PRIu64 "-%" PRIu64 "-%" PRId64, folder,
	                    kind == RECEIPT_INSTALLED ? "installed" : "trashed", stamp->inode,
	                    stamp->size, stamp->modified_ns);
}

/* NULL if nothing is at `path`. */
static const char *link_for(struct arena *arena, const char *folder, enum receipt_kind kind,
                            const char *path)
{
	struct stat status;
	if (lstat(path, &status) != 0)
		return NULL;
	const struct stamp stamp = stamp_of(&status);
	return link_path(arena, folder, kind, &stamp);
}

void receipts_write(struct arena *arena, const char *folder, const receipt_list *receipts)
{
	bool ok = !receipts->count || make_folders(folder, 0700);
	LIST_EACH (receipt, receipts) {
		const char *link = link_path(arena, folder, receipt->kind, &receipt->stamp);
		ok = ok &&
		     (symlink(receipt->path, link) == 0 ||
		      (errno == EEXIST && unlink(link) == 0 && symlink(receipt->path, link) == 0));
	}
	if (!ok)
		log_message(LOG_LEVEL_WARNING, "cannot write in %s: %s", folder, strerror(errno));
}

const char *receipt_read(struct arena *arena, const char *folder, enum receipt_kind kind,
                         const char *path)
{
	char target[PATH_MAX];
	const char *link = link_for(arena, folder, kind, path);
	const ssize_t length = link ? readlink(link, target, sizeof target) : -1;
	return length > 0 && length < PATH_MAX ? arena_slice(arena, target, (size_t)length) : NULL;
}

void receipts_remove(struct arena *arena, const char *folder, const char *path)
{
	for (enum receipt_kind kind = RECEIPT_INSTALLED; kind <= RECEIPT_TRASHED; kind++) {
		const char *link = link_for(arena, folder, kind, path);
		if (link)
			unlink(link);
	}
}
