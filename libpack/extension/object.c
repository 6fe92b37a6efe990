/* Objects: construction, copying and destruction. */
#include "libpack/extension/type.h"

#include <stdlib.h>
#include <string.h>

/* Runs the destructors from `last` back to the base, and frees the object. */
static void unwind(char *object, const struct type_part *last)
{
	const struct object_header *header = header_of(object);
	pack_type *type = header->type;
	for (const struct type_part *part = last; part; part = part->previous)
		if (object_has(header, part) && part->extension.destruct)
			part->extension.destruct(part->extension.context, object,
			                         object + part->offset);
	for (struct type_part *part = type->base; part; part = part->next)
		part->users -= object_has(header, part);
	type->count--;
	free(header->unread);
	pool_release(&type->pool, object - type->object_offset);
	type_collect(type);
}

static char *construct(pack_type *type, uint64_t epoch, pack_error *error)
{
	char *slot = pool_take(&type->pool);
	if (!slot) {
		error_memory(error);
		return NULL;
	}
	char *object = slot + type->object_offset;
	struct object_header *header = header_of(object);
	*header = (struct object_header){ .type = type, .epoch = epoch };
	/* Counted before any callback runs, so that none can change the layout under the object. */
	type->count++;
	for (struct type_part *part = type->base; part; part = part->next)
		part->users += object_has(header, part);
	for (const struct type_part *part = type->base; part; part = part->next) {
		const pack_extension *extension = &part->extension;
		if (!object_has(header, part) || !extension->construct ||
		    extension->construct(extension->context, object, object + part->offset))
			continue;
		error_format(error, PACK_ERROR_REFUSED, "the constructor of %s failed", part->id);
		unwind(object, part->previous);
		return NULL;
	}
	return object;
}

void *pack_object_new(pack_type *type, pack_error *error)
{
	return construct(type, type->epoch, error);
}

void pack_object_free(void *object)
{
	if (object)
		unwind(object, header_of(object)->type->last);
}

bool object_reserve_unread(void *object, size_t size, pack_error *error)
{
	if (!size)
		return true;
	header_of(object)->unread = malloc(size);
	return header_of(object)->unread || error_memory(error);
}

static bool copy_part(const struct type_part *part, char *copy, const char *original,
                      pack_error *error)
{
	const pack_extension *extension = &part->extension;
	if (extension->copy)
		return extension->copy(extension->context, copy + part->offset,
		                       original + part->offset) ||
		       error_set(error, PACK_ERROR_REFUSED, "%s could not be copied", part->id);
	/* With a destructor, a bytewise copy could lead to a double free. */
	if (!extension->destruct)
		memcpy(copy + part->offset, original + part->offset, extension->data_size);
	return true;
}

void *pack_object_copy(const void *object, pack_error *error)
{
	const struct object_header *header = header_of(object);
	char *copy = construct(header->type, header->epoch, error);
	bool ok = copy && object_reserve_unread(copy, header->unread_size, error);
	for (const struct type_part *part = header->type->base; ok && part; part = part->next)
		ok = !object_has(header, part) || copy_part(part, copy, object, error);
	if (!ok) {
		pack_object_free(copy);
		return NULL;
	}
	if (header->unread_size)
		memcpy(header_of(copy)->unread, header->unread, header->unread_size);
	header_of(copy)->unread_size = header->unread_size;
	return copy;
}
