#include "daemon/store/archive/libarchive.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The Makefile gives the name of the library that <archive.h> belongs to. */
#ifndef LIBARCHIVE_SONAME
#define LIBARCHIVE_SONAME "libarchive.so.13"
#endif

#define SYMBOL(name) { "archive_" #name, offsetof(struct libarchive, archive_##name) },

static const struct {
	const char *name;
	size_t offset;
} symbols[] = { LIBARCHIVE_FUNCTIONS(SYMBOL) };

static bool bind_functions(struct libarchive *library)
{
	/* Never closed: the next use finds it loaded. */
	void *handle = dlopen(LIBARCHIVE_SONAME, RTLD_NOW | RTLD_LOCAL);
	if (!handle)
		return false;
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		void *function = dlsym(handle, symbols[i].name);
		if (!function)
			return false;
		memcpy((char *)library + symbols[i].offset, &function, sizeof function);
	}
	return true;
}

const struct libarchive *libarchive_load(struct report *report)
{
	struct libarchive *library = NEW(report->arena, struct libarchive);
	if (!bind_functions(library)) {
		const char *cause = dlerror();
		report_format(report, PACK_ERROR_IO,
		              "writing packs needs libarchive, which cannot be loaded\n  %s\n"
		              "  try: install the package that has " LIBARCHIVE_SONAME,
		              cause ? cause : "no cause is known");
		return NULL;
	}
	return library;
}

const char *libarchive_cause(const struct libarchive *library, struct archive *archive)
{
	if (library->archive_errno(archive) == ENOMEM)
		out_of_memory();
	const char *cause = library->archive_error_string(archive);
	return cause && *cause ? cause : "damaged data";
}
