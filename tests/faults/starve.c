#include "tests/faults/starve.h"

#include <errno.h>
#include <stddef.h>

static unsigned long countdown;
static bool happened;

void starve_at(unsigned long nth)
{
	countdown = nth;
	happened = false;
}

bool starve_end(void)
{
	countdown = 0;
	return happened;
}

static bool fails_now(void)
{
	if (!countdown || --countdown)
		return false;
	happened = true;
	errno = ENOMEM;
	return true;
}

#define WRAP(name, parameters, arguments)                          \
	void *real_##name parameters __asm__("__real_" #name);     \
	void *wrap_##name parameters __asm__("__wrap_" #name);     \
	void *wrap_##name parameters                               \
	{                                                          \
		return fails_now() ? NULL : real_##name arguments; \
	}

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))
