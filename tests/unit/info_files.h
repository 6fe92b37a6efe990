/* Reading an Info from texts in memory. */
#ifndef TESTS_INFO_FILES_H
#define TESTS_INFO_FILES_H

#include "daemon/index/info/info.h"

struct memory_file {
	const char *path, *bytes;
	size_t size; /* 0 for all of a string */
};

/* Reads the first of `files`, which end with { 0 }, into test_arena. */
struct info read_memory_files(const struct memory_file *files);
struct info read_memory_info(const char *text);

#endif
