/* The formats other than ZIP that `install` takes: tar, plain or compressed, and 7z. */
#ifndef STORE_EXTRACT_H
#define STORE_EXTRACT_H

#include "daemon/store/archive/input.h"
#include "daemon/store/disk/staged.h"

/* Writes the files of `archive` one after the other to `spool`, and lists them in `input`. Every
 * checksum is read. Fails with PACK_ERROR_NOT_FOUND and no message if it has none of the formats.
 */
bool extract_archive(const struct plain_file *archive, const struct staged *spool,
                     struct unpack_limit limit, struct input *input, struct report *report);

#endif
