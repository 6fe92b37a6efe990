/* The ZIP of a frozen file: its header, the packs' files, its tables. libarchive cannot write it,
 * since the tables need each entry's offset, and its bytes must not vary with a library's release.
 */
#ifndef FROZEN_CONTAINER_H
#define FROZEN_CONTAINER_H

#include "daemon/store/disk/staged.h"
#include "libpack/view/frozen_format.h"

enum { CONTAINER_NAME_LIMIT = 0xffff };

struct container;

/* Lasts as long as report->arena. The others fail that report. */
struct container *container_create(const struct staged *file, struct report *report);
/* Starts an entry of exactly `size` bytes. */
void container_begin(struct container *zip, const char *name, uint64_t size, bool executable,
                     enum zip_method method);
bool container_add(struct container *zip, const void *bytes, size_t size);
bool container_end(struct container *zip, struct zip_entry *entry);
/* Adds the tables and the directory, and fills in the rest of `header` as it writes that. */
bool container_finish(struct container *zip, const struct buffer *tables,
                      struct frozen_header *header);

#endif
