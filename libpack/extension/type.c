/* Types: which structs an object is made of, and where each lies. */
#include "libpack/extension/type.h"

#include "libpack/common/sized.h"

#include <stdalign.h>
#include <stdlib.h>

enum { ALIGNMENT_LIMIT = 4096, OBJECT_SIZE_LIMIT = 1 << 30 };

static bool check_extension(const pack_extension *extension, pack_error *error)
{
	const size_t alignment = extension->alignment;
	if (!extension->id || !*extension->id || strlen(extension->id) > ID_LIMIT)
		return error_set(error, PACK_ERROR_USAGE,
		                 "an extension needs an id of 1 to %d bytes", ID_LIMIT);
	if (alignment > ALIGNMENT_LIMIT || (alignment & (alignment - 1)))
		return error_set(error, PACK_ERROR_USAGE,
		                 "the alignment of %s is %zu, not a power of two up to %d",
		                 extension->id, alignment, ALIGNMENT_LIMIT);
	if (extension->data_size > OBJECT_SIZE_LIMIT)
		return error_set(error, PACK_ERROR_USAGE, "%s is larger than the limit of 1 GiB",
		                 extension->id);
	return true;
}

static struct type_part *part_create(const pack_extension *given, pack_error *error)
{
	pack_extension extension;
	if (!copy_sized(&extension, sizeof extension, given, offsetof(pack_extension, alignment))) {
		error_format(error, PACK_ERROR_USAGE, "set `size` to sizeof(pack_extension)");
		return NULL;
	}
	if (!check_extension(&extension, error))
		return NULL;
	const size_t id_size = strlen(extension.id) + 1;
	struct type_part *part = checked_calloc(1, sizeof *part + id_size, error);
	if (!part)
		return NULL;
	extension.id = memcpy(part->id, extension.id, id_size);
	if (!extension.alignment)
		extension.alignment = alignof(max_align_t);
	part->extension = extension;
	part->end_epoch = NOT_RETRACTED;
	return part;
}

/* An empty struct takes a byte, so that no extension gets the offset 0, or another's. */
static size_t room_for(const struct type_part *part)
{
	return part->extension.data_size ? part->extension.data_size : 1;
}

static size_t end_of(const struct type_part *part)
{
	return part->offset + room_for(part);
}

/* Only while there are no objects. */
static void size_slots(pack_type *type)
{
	size_t alignment = alignof(struct object_header), size = 0;
	for (const struct type_part *part = type->base; part; part = part->next_in_memory) {
		if (alignment < part->extension.alignment)
			alignment = part->extension.alignment;
		size = end_of(part);
	}
	pool_empty(&type->pool);
	type->object_offset = align_up(sizeof(struct object_header), alignment);
	type->pool.alignment = alignment;
	type->pool.slot_size = type->object_offset + align_up(size, alignment);
}

pack_type *pack_type_create(const pack_extension *base, pack_error *error)
{
	struct type_part *part = part_create(base, error);
	pack_type *type = part ? checked_calloc(1, sizeof *type, error) : NULL;
	if (!type) {
		free(part);
		return NULL;
	}
	type->base = type->last = part;
	size_slots(type);
	return type;
}

const char *pack_type_id(const pack_type *type)
{
	return type->base->id;
}

size_t pack_type_count(const pack_type *type)
{
	return type->count;
}

static struct type_part *find_part(const pack_type *type, const char *id)
{
	for (struct type_part *part = type->base; id && part; part = part->next)
		if (part->end_epoch == NOT_RETRACTED && !strcmp(part->id, id))
			return part;
	return NULL;
}

size_t pack_type_offset(const pack_type *type, const char *id)
{
	const struct type_part *part = find_part(type, id);
	return part ? part->offset : 0;
}

static bool check_no_objects(const pack_type *type, const char *id, pack_error *error)
{
	return !type->count || error_set(error, PACK_ERROR_REFUSED,
	                                 "cannot register %s while objects of the type %s exist",
	                                 id, type->base->id);
}

/* Takes the first gap that fits: offsets never change, so retractions leave gaps behind. */
static bool assign_offset(pack_type *type, struct type_part *part, pack_error *error)
{
	struct type_part *before = type->base;
	for (;; before = before->next_in_memory) {
		part->offset = align_up(end_of(before), part->extension.alignment);
		if (!before->next_in_memory || end_of(part) <= before->next_in_memory->offset)
			break;
	}
	if (end_of(part) > OBJECT_SIZE_LIMIT)
		return error_set(error, PACK_ERROR_REFUSED,
		                 "%s would make the type %s larger than the limit of 1 GiB",
		                 part->id, type->base->id);
	part->next_in_memory = before->next_in_memory;
	before->next_in_memory = part;
	return true;
}

static bool check_id_is_free(const pack_type *type, const char *id, pack_error *error)
{
	return !find_part(type, id) || error_set(error, PACK_ERROR_REFUSED,
	                                         "the type %s already has %s", type->base->id, id);
}

size_t pack_type_extend(pack_type *type, const pack_extension *extension, pack_error *error)
{
	struct type_part *part = part_create(extension, error);
	if (!part || !check_no_objects(type, part->id, error) ||
	    !check_id_is_free(type, part->id, error) || !assign_offset(type, part, error)) {
		free(part);
		return 0;
	}
	part->previous = type->last;
	type->last->next = part;
	type->last = part;
	size_slots(type);
	return part->offset;
}

static bool fail_unknown(const pack_type *type, const char *id, pack_error *error)
{
	return error_set(error, PACK_ERROR_NOT_FOUND, "the type %s has no extension %s",
	                 type->base->id, id ? id : "without an id");
}

bool pack_type_stream(pack_type *type, const char *id, const pack_extension_stream *stream,
                      pack_error *error)
{
	struct type_part *part = find_part(type, id);
	if (!part)
		return fail_unknown(type, id, error);
	pack_extension_stream copy;
	if (!copy_sized(&copy, sizeof copy, stream, sizeof stream->size) || !copy.read ||
	    !copy.write || !copy.measure)
		return error_set(error, PACK_ERROR_USAGE,
		                 "the stream of %s needs its size, read, write and measure", id);
	if (!check_no_objects(type, id, error))
		return false;
	part->stream = copy;
	return true;
}

bool pack_type_retract(pack_type *type, const char *id, void (*done)(void *context), void *context,
                       pack_error *error)
{
	struct type_part *part = find_part(type, id);
	if (!part || part == type->base)
		return fail_unknown(type, id, error);
	part->end_epoch = ++type->epoch;
	part->done = done;
	part->done_context = context;
	type_collect(type);
	return true;
}

void pack_type_destroy(pack_type *type)
{
	if (!type)
		return;
	type->destroyed = true;
	type_collect(type);
}

/* Unlinks the retracted parts that no object has, and returns them as a list. */
static struct type_part *unlink_unused_parts(pack_type *type)
{
	struct type_part *finished = NULL;
	for (struct type_part *before = type->base, *part; (part = before->next_in_memory);) {
		if (part->users || part->end_epoch == NOT_RETRACTED) {
			before = part;
			continue;
		}
		before->next_in_memory = part->next_in_memory;
		part->previous->next = part->next;
		*(part->next ? &part->next->previous : &type->last) = part->previous;
		part->next = finished;
		finished = part;
	}
	return finished;
}

static void free_parts(struct type_part *part)
{
	for (struct type_part *next; part; part = next) {
		next = part->next;
		if (part->done)
			part->done(part->done_context);
		free(part);
	}
}

void type_collect(pack_type *type)
{
	struct type_part *finished = unlink_unused_parts(type);
	if (type->destroyed && !type->count) {
		free_parts(type->base);
		pool_empty(&type->pool);
		free(type);
	}
	/* Last, because these callbacks may use the type, or destroy it. */
	free_parts(finished);
}
