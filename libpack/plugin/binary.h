/* A shared object run from a private copy in memory: it may come from a ZIP, and whatever happens
 * to its file afterwards cannot touch the running code. */
#ifndef PLUGIN_BINARY_H
#define PLUGIN_BINARY_H

#include "libpack/common/error.h"

struct binary {
	void *handle; /* from dlopen() */
	int fd;       /* a sealed memfd */
	size_t size;
};

/* Whether the bytes are a whole shared object for this machine. The loader trusts that they are:
 * it crashes on half a file. */
bool binary_check(const void *bytes, size_t size, pack_error *error);
/* `label` shows in /proc/PID/maps. */
bool binary_open(struct binary *binary, const char *label, const void *bytes, size_t size,
                 pack_error *error);
/* Whether it was opened from these very bytes. */
bool binary_equals(const struct binary *binary, const void *bytes, size_t size);
/* Accepts one that is zeroed, or failed to open. */
void binary_close(struct binary *binary);

#endif
