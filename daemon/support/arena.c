#include "daemon/support/arena.h"

#include "libpack/common/io.h"
#include "libpack/os/memory.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_CHECKED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_CHECKED)
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { GUARD_BYTES = 0 };
#endif

enum { SMALLEST_CHUNK = 256, LARGEST_CHUNK = 1 << 20, KEPT_CHUNK = 1 << 17, ALIGNMENT = 8 };

struct arena_chunk {
	struct arena_chunk *older;
	size_t size;
	alignas(ALIGNMENT) char bytes[];
};

struct arena_cleanup {
	struct arena_cleanup *older;
	void (*release)(void *resource);
	void *resource;
};

static _Thread_local jmp_buf *escape;

bool attempt(void (*work)(void *context), void *context)
{
	jmp_buf here;
	jmp_buf *const outer = escape;
	if (setjmp(here) != 0) {
		escape = outer;
		return false;
	}
	escape = &here;
	work(context);
	escape = outer;
	return true;
}

_Noreturn void out_of_memory(void)
{
	if (!escape)
		abort();
	longjmp(*escape, 1);
}

static bool add_chunk(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
	if (!chunk)
		return false;
	*chunk = (struct arena_chunk){ arena->chunks, size };
	ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
	arena->chunks = chunk;
	arena->next = chunk->bytes;
	arena->end = chunk->bytes + size;
	arena->size += size;
	return true;
}

static size_t room_left(const struct arena *arena)
{
	return arena->chunks ? (size_t)(arena->end - arena->next) : 0;
}

static void *try_take(struct arena *arena, size_t size, size_t alignment)
{
	if (size >= SIZE_MAX / 4)
		return NULL;
	if (GUARD_BYTES)
		alignment = ALIGNMENT;
	size_t padding = -(uintptr_t)arena->next & (alignment - 1);
	const size_t needed = size + GUARD_BYTES;
	if (!arena->chunks || padding + needed > room_left(arena)) {
		size_t usual = arena->size / 2 < LARGEST_CHUNK ? arena->size / 2 : LARGEST_CHUNK;
		if (usual < SMALLEST_CHUNK)
			usual = SMALLEST_CHUNK;
		if (!add_chunk(arena, needed > usual ? needed : usual))
			return NULL;
		padding = 0;
	}
	char *memory = arena->next + padding;
	arena->next = memory + needed;
	ASAN_UNPOISON_MEMORY_REGION(memory, size);
	return memory;
}

static void *take(struct arena *arena, size_t count, size_t size, size_t alignment)
{
	size_t bytes;
	void *memory = __builtin_mul_overflow(count, size, &bytes)
	                       ? NULL
	                       : try_take(arena, bytes, alignment);
	if (!memory)
		out_of_memory();
	return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	void *memory = take(arena, count, size, ALIGNMENT);
	return memset(memory, 0, count * size);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
	void *copy = take(arena, count, size, ALIGNMENT);
	return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_slice(struct arena *arena, const char *text, size_t length)
{
	char *copy = take(arena, length + 1, 1, 1);
	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
	return text ? arena_slice(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	char first[256];
	va_list copy;
	va_copy(copy, arguments);
	const int length = vsnprintf(first, sizeof first, format, copy);
	va_end(copy);
	if (length < 0)
		out_of_memory();
	if ((size_t)length < sizeof first)
		return arena_slice(arena, first, (size_t)length);
	char *text = take(arena, (size_t)length + 1, 1, 1);
	if (vsnprintf(text, (size_t)length + 1, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

char *arena_path(struct arena *arena, const char *folder, const char *name)
{
	char *path = take(arena, strlen(folder) + strlen(name) + 2, 1, 1);
	char *end = stpcpy(path, folder);
	if (end > path && end[-1] != '/')
		*end++ = '/';
	stpcpy(end, name);
	return path;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

void arena_reserve(struct arena *arena, size_t size)
{
	if (size > room_left(arena) && !add_chunk(arena, size))
		out_of_memory();
}

void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource)
{
	struct arena_cleanup *cleanup = try_take(arena, sizeof *cleanup, ALIGNMENT);
	if (!cleanup) {
		release(resource);
		out_of_memory();
	}
	*cleanup = (struct arena_cleanup){ arena->cleanups, release, resource };
	arena->cleanups = cleanup;
}

static void close_owned(void *fd)
{
	close_quietly(*(int *)fd);
}

int *arena_own_fd(struct arena *arena, int fd)
{
	int *owned = try_take(arena, sizeof *owned, ALIGNMENT);
	if (!owned) {
		close_quietly(fd);
		out_of_memory();
	}
	*owned = fd;
	arena_defer(arena, close_owned, owned);
	return owned;
}

struct mapping {
	void *bytes;
	size_t size;
};

static void unmap(void *context)
{
	const struct mapping *mapping = context;
	munmap(mapping->bytes, mapping->size);
}

const char *arena_map(struct arena *arena, int fd, size_t size)
{
	struct mapping *mapping = NEW(arena, struct mapping);
	*mapping = (struct mapping){ mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0), size };
	if (mapping->bytes == MAP_FAILED)
		return NULL;
	arena_defer(arena, unmap, mapping);
	return mapping->bytes;
}

static void free_child(void *child)
{
	arena_free(child);
}

struct arena *arena_child(struct arena *arena)
{
	struct arena *child = NEW(arena, struct arena);
	arena_defer(arena, free_child, child);
	return child;
}

static void free_owned(void *buffer)
{
	buffer_free(buffer);
}

struct buffer *arena_buffer(struct arena *arena)
{
	struct buffer *buffer = NEW(arena, struct buffer);
	arena_defer(arena, free_owned, buffer);
	return buffer;
}

void buffer_check(const struct buffer *buffer)
{
	if (buffer->failed)
		out_of_memory();
}

const char *buffer_text(struct buffer *buffer)
{
	if (!buffer_reserve(buffer, 0))
		out_of_memory();
	return buffer->data;
}

/* glibc keeps freed memory for the thread that took it, so each worker would go on holding as much
 * as its largest request needed. Smaller amounts are left, as they are soon used again. */
static void give_back(size_t freed)
{
	enum { WORTH_GIVING_BACK = 64 << 20 };
	if (freed >= WORTH_GIVING_BACK)
		os_trim_heap();
}

static void release_all(struct arena *arena, size_t keep_up_to)
{
	/* The arena may live inside its own memory. */
	const struct arena old = *arena;
	*arena = (struct arena){ 0 };
	for (const struct arena_cleanup *step = old.cleanups; step; step = step->older)
		step->release(step->resource);
	struct arena_chunk *chunk = old.chunks;
	if (chunk && keep_up_to && chunk->size <= keep_up_to) {
		struct arena_chunk *kept = chunk;
		chunk = kept->older;
		kept->older = NULL;
		ASAN_POISON_MEMORY_REGION(kept->bytes, kept->size);
		/* Overstating its size makes the next chunk, if one is needed, a larger one. */
		*arena = (struct arena){ kept, NULL, kept->bytes, kept->bytes + kept->size,
			                 kept->size * 4 };
	}
	while (chunk) {
		struct arena_chunk *older = chunk->older;
		free(chunk);
		chunk = older;
	}
	give_back(old.size);
}

void arena_rewind(struct arena *arena, const struct arena *mark)
{
	for (const struct arena_cleanup *step = arena->cleanups; step != mark->cleanups;
	     step = step->older)
		step->release(step->resource);
	for (struct arena_chunk *chunk = arena->chunks, *older; chunk != mark->chunks;
	     chunk = older) {
		older = chunk->older;
		free(chunk);
	}
	*arena = *mark;
}

void arena_reset(struct arena *arena)
{
	release_all(arena, KEPT_CHUNK);
}

void arena_free(struct arena *arena)
{
	release_all(arena, 0);
}

const char *shell_word(struct arena *arena, const char *text)
{
	struct buffer *word = arena_buffer(arena);
	buffer_add_shell_word(word, text);
	return buffer_text(word);
}
