/* The formats other than ZIP that `install` takes: tar, plain or compressed, and 7z. */
#ifndef STORE_FOREIGN_H
#define STORE_FOREIGN_H

#include "daemon/store/entries.h"
#include "daemon/store/staged.h"

/* Writes the entries of the open archive `fd`, which is at `path`, to an uncompressed ZIP. */
bool foreign_to_zip(int fd, const char *path, const struct staged *zip, struct allowance allowance,
                    struct report *report);

#endif
