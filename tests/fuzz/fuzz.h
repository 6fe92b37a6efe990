/* What the fuzzers share. None uses attempt(): to run out of memory on a small input is a fault. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : not_so(__FILE__, __LINE__, #condition))

static inline _Noreturn void not_so(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not so: %s\n", file, line, condition);
	abort();
}

/* The input, as the context of a reader. */
struct fuzz_input {
	const char *bytes;
	size_t size;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
