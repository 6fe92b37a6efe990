/* What packd remembers of the packs that it has installed or moved to a trash: a symbolic link for
 * each, named after the file's inode, size and time. So a receipt follows its file through renames,
 * and says nothing of one that a person has copied or edited. To lose one loses no pack. */
#ifndef STORE_RECEIPTS_H
#define STORE_RECEIPTS_H

#include "daemon/support/list.h"
#include "libpack/common/io.h"

/* In the state folder that a workspace's profiles share. The number is that of the format. */
#define RECEIPTS_FOLDER "receipts-1"

enum receipt_kind { RECEIPT_INSTALLED, RECEIPT_TRASHED };

struct receipt {
	enum receipt_kind kind;
	struct stamp stamp;
	const char *path; /* the name that it was installed under, or where it was taken from */
};

typedef LIST(struct receipt) receipt_list;

/* One that cannot be written is only logged. */
void receipts_write(struct arena *arena, const char *folder, const receipt_list *receipts);
/* The path in the receipt for the file that is now at `path`; NULL if it has none. */
const char *receipt_read(struct arena *arena, const char *folder, enum receipt_kind kind,
                         const char *path);
void receipts_remove(struct arena *arena, const char *folder, const char *path);

#endif
