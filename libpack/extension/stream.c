/* Saving and restoring objects, a section for each struct. */
#include "libpack/extension/record.h"
#include "libpack/extension/type.h"

#include <stdlib.h>
#include <string.h>

/* A section to write: from `part` or, if that is NULL, one that was loaded but not read. */
struct output_section {
	struct section section;
	const struct type_part *part;
};

static bool is_saved(const void *object, const struct type_part *part)
{
	return part->stream.read && object_has(header_of(object), part);
}

static struct span unread_sections(const void *object)
{
	return (struct span){ header_of(object)->unread, header_of(object)->unread_size };
}

static size_t count_sections(const void *object)
{
	size_t count = 0;
	struct section section;
	for (struct span unread = unread_sections(object); section_next(&unread, &section);)
		count++;
	for (const struct type_part *part = header_of(object)->type->base; part; part = part->next)
		count += is_saved(object, part);
	return count;
}

static int compare_sections(const void *a, const void *b)
{
	return span_compare(((const struct output_section *)a)->section.id,
	                    ((const struct output_section *)b)->section.id);
}

/* Sorted by id, so that the bytes do not depend on which plugins were there, or in what order. */
static size_t gather_sections(const char *object, struct output_section *outputs)
{
	size_t count = 0;
	struct section section;
	for (struct span unread = unread_sections(object); section_next(&unread, &section);)
		outputs[count++] = (struct output_section){ section, NULL };
	for (const struct type_part *part = header_of(object)->type->base; part;
	     part = part->next) {
		if (!is_saved(object, part))
			continue;
		const size_t size =
			part->stream.measure(part->extension.context, object + part->offset);
		if (size)
			outputs[count++] =
				(struct output_section){ { span_of_text(part->id), { NULL, size } },
				                         part };
	}
	qsort(outputs, count, sizeof *outputs, compare_sections);
	return count;
}

static bool add_section_sizes(const struct output_section *outputs, size_t count, size_t *total,
                              pack_error *error)
{
	for (const struct output_section *output = outputs; output < outputs + count; output++) {
		const struct section *section = &output->section;
		const uint64_t used = (uint64_t)*total + section_overhead(section->id);
		if (used > UINT32_MAX || section->data.size > UINT32_MAX - used)
			return error_set(
				error, PACK_ERROR_REFUSED,
				"%.*s makes the saved object larger than the limit of 4 GiB",
				(int)section->id.size, (const char *)section->id.bytes);
		*total = (size_t)used + section->data.size;
	}
	return true;
}

static bool write_sections(const char *object, const struct output_section *outputs, size_t count,
                           unsigned char *out, pack_error *error)
{
	for (const struct output_section *output = outputs; output < outputs + count; output++) {
		const struct type_part *part = output->part;
		const size_t size = output->section.data.size;
		out = section_begin(out, output->section.id, size);
		if (!part)
			memcpy(out, output->section.data.bytes, size);
		else if (!part->stream.write(part->extension.context, object + part->offset, out,
		                             size))
			return error_set(error, PACK_ERROR_REFUSED, "%s could not be written",
			                 part->id);
		out += size;
	}
	return true;
}

static void *write_record(const void *object, struct output_section *outputs, size_t *size,
                          pack_error *error)
{
	const char *type = pack_type_id(header_of(object)->type);
	const size_t count = gather_sections(object, outputs);
	size_t total = record_overhead(type);
	if (!add_section_sizes(outputs, count, &total, error))
		return NULL;
	/* Zeroed, so that a callback that writes less than it measured saves no stray memory. */
	unsigned char *record = checked_calloc(1, total, error);
	if (!record ||
	    !write_sections(object, outputs, count, record_begin(record, type, total), error)) {
		free(record);
		return NULL;
	}
	record_seal(record, total);
	*size = total;
	return record;
}

void *pack_object_write(const void *object, size_t *size, pack_error *error)
{
	struct output_section *outputs =
		checked_calloc(count_sections(object) + 1, sizeof *outputs, error);
	void *record = outputs ? write_record(object, outputs, size, error) : NULL;
	free(outputs);
	return record;
}

static bool has_reader(const void *object, struct span id)
{
	for (const struct type_part *part = header_of(object)->type->base; part; part = part->next)
		if (is_saved(object, part) && !span_compare(span_of_text(part->id), id))
			return true;
	return false;
}

/* The size of the sections that nothing reads. They are copied to `out`, unless it is NULL. */
static size_t copy_unread(const void *object, struct span sections, unsigned char *out)
{
	size_t total = 0;
	struct section section;
	for (const unsigned char *start = sections.bytes; section_next(&sections, &section);
	     start = sections.bytes) {
		if (has_reader(object, section.id))
			continue;
		const size_t size = (size_t)(sections.bytes - start);
		if (out)
			memcpy(out + total, start, size);
		total += size;
	}
	return total;
}

static bool keep_unread(void *object, struct span sections, pack_error *error)
{
	const size_t size = copy_unread(object, sections, NULL);
	if (!object_reserve_unread(object, size, error))
		return false;
	if (size)
		header_of(object)->unread_size =
			copy_unread(object, sections, header_of(object)->unread);
	return true;
}

static bool read_part(char *object, const struct type_part *part, struct span sections,
                      pack_error *error)
{
	const struct span id = span_of_text(part->id);
	for (struct section section; section_next(&sections, &section);)
		if (!span_compare(section.id, id))
			return part->stream.read(part->extension.context, object + part->offset,
			                         section.data.bytes, section.data.size) ||
			       error_set(error, PACK_ERROR_DAMAGED,
			                 "%s could not read its section of the saved object",
			                 part->id);
	return true;
}

void *pack_object_read(pack_type *type, const void *bytes, size_t size, size_t *used,
                       pack_error *error)
{
	struct span sections;
	size_t record_size;
	if (!record_open((struct span){ bytes, size }, pack_type_id(type), &sections, &record_size,
	                 error))
		return NULL;
	void *object = pack_object_new(type, error);
	bool ok = object && keep_unread(object, sections, error);
	for (const struct type_part *part = type->base; ok && part; part = part->next)
		ok = !is_saved(object, part) || read_part(object, part, sections, error);
	if (!ok) {
		pack_object_free(object);
		return NULL;
	}
	if (used)
		*used = record_size;
	return object;
}
