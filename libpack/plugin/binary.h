/* A shared object run from a private copy: it may come from a ZIP, and whatever happens
 * to its file afterwards cannot touch the running code. */
#ifndef PLUGIN_BINARY_H
#define PLUGIN_BINARY_H

#include "libpack/common/error.h"
#include "libpack/os/library.h"

struct binary {
	struct os_library library;
	size_t size;
};

/* Whether the bytes are a whole shared object for this machine. The dynamic loader does not
 * check, and crashes on a truncated file. */
bool binary_check(const void *bytes, size_t size, pack_error *error);
/* `label` is for debuggers. Close it with os_library_close(). */
bool binary_open(struct binary *binary, const char *label, const void *bytes, size_t size,
                 pack_error *error);
/* Whether it was opened from these very bytes. */
bool binary_equals(const struct binary *binary, const void *bytes, size_t size);

#endif
