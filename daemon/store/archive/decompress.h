/* The bytes of a file, through gzip, bzip2, xz, lzma, lzip, zstd or lz4 if it has one of them. */
#ifndef STORE_DECOMPRESS_H
#define STORE_DECOMPRESS_H

#include "daemon/store/archive/libarchive.h"
#include "daemon/store/disk/plain_file.h"

struct decompressor;

/* Lasts as long as report->arena. NULL with the report failed. */
struct decompressor *decompressor_open(const struct libarchive *library,
                                       const struct plain_file *file, struct report *report);
/* Points *bytes at the next block and returns its size: 0 at the end, or -1. The checksums are
 * verified only by reading to the end. Never escapes, so that libarchive may call it. */
la_ssize_t decompressor_next(struct decompressor *decompressor, const void **bytes);
/* Why a read has failed; NULL if none has. Escapes if it was a lack of memory. */
const char *decompressor_fault(const struct decompressor *decompressor);

#endif
