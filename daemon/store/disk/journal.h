/* Steps as stored bytes. A format line comes first. Each step is three fields that end in NUL, as
 * paths may hold any other byte: "KIND INODE SIZE MTIME", from, and to. */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "daemon/store/disk/moves.h"

void journal_write(const struct disk_step *steps, size_t count, struct buffer *out);
/* Adds the steps to `moves`; they point into `bytes`. False if it is damaged or in another format.
 */
bool journal_parse(const char *bytes, size_t size, struct moves *moves);

#endif
