/* The internals of types and objects. */
#ifndef EXTENSION_TYPE_H
#define EXTENSION_TYPE_H

#include "libpack/common/error.h"
#include "libpack/extension.h"
#include "libpack/extension/pool.h"

enum { ID_LIMIT = 255 };

#define NOT_RETRACTED UINT64_MAX

/* The base struct or an extension. Parts are in linked lists, since a callback may free an
 * object, and so remove a part, during a loop over them. */
struct type_part {
	struct type_part *previous, *next; /* in the order registered */
	struct type_part *next_in_memory;
	pack_extension extension;
	pack_extension_stream stream; /* all NULL if it is not saved */
	size_t offset;
	size_t users;       /* objects that have it */
	uint64_t end_epoch; /* objects of this epoch and later go without it */
	void (*done)(void *context);
	void *done_context;
	char id[];
};

struct pack_type {
	struct type_part *base, *last;
	struct pool pool;
	size_t object_offset; /* within a slot, past the header */
	size_t count;
	uint64_t epoch; /* counts retractions */
	bool destroyed;
};

/* Lies right before each object. */
struct object_header {
	pack_type *type;
	uint64_t epoch;
	unsigned char *unread; /* the sections that nothing read, as they were in the stream */
	size_t unread_size;
};

static inline struct object_header *header_of(const void *object)
{
	return (struct object_header *)object - 1;
}

static inline bool object_has(const struct object_header *header, const struct type_part *part)
{
	return header->epoch < part->end_epoch;
}

/* Drops retracted parts that no object has, and a destroyed type that has no objects. */
void type_collect(pack_type *type);
/* Gives `object` room for `size` bytes of unread sections. */
bool object_reserve_unread(void *object, size_t size, pack_error *error);

#endif
