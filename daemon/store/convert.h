/* Converts the other formats that `install` takes to ZIP: tar, plain or compressed, and 7z. */
#ifndef STORE_CONVERT_H
#define STORE_CONVERT_H

#include "daemon/store/entries.h"
#include "daemon/store/staged.h"

/* Writes the entries of the open archive `fd`, which is at `path`, to an uncompressed ZIP. */
bool convert_to_zip(int fd, const char *path, const struct staged *zip, struct unpack_limit limit,
                    struct report *report);

#endif
