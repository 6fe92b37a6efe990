/* Writes small ZIPs for tests. */
#ifndef TESTS_ZIP_MAKER_H
#define TESTS_ZIP_MAKER_H

#include "libpack/zip/zip.h"

/* Start with { 0 }. */
struct zip_maker {
	struct buffer body, directory;
	unsigned count;
	bool wide; /* every number goes into a Zip64 field */
};

void zip_maker_add(struct zip_maker *maker, const char *name, const void *bytes, size_t size,
                   enum zip_method method);
/* The ZIP, for buffer_free(). Leaves the maker empty. */
struct buffer zip_maker_finish(struct zip_maker *maker, const char *comment);

#endif
