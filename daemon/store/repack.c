#include "daemon/store/repack.h"

#include "daemon/store/subreport.h"
#include "daemon/store/zip_writer.h"

#include <string.h>

struct copy {
	const struct staged *to;
	struct report *report;
	uint64_t done, total;
};

static bool copy_block(void *context, const void *bytes, size_t size)
{
	struct copy *copy = context;
	copy->done += size;
	return (write_all(copy->to->fd, bytes, size) || staged_fail(copy->to, copy->report)) &&
	       report_progress(copy->report, "copying", copy->done, copy->total);
}

bool repack_file(const struct plain_file *zip, const struct staged *to, struct report *report)
{
	return plain_file_read(zip, copy_block, &(struct copy){ to, report, 0, zip->stamp.size },
	                       report);
}

/* The entry's name below `folder`. One in a guessed code page keeps its bytes, so that a wrong
 * guess is not made permanent. */
static const char *name_below(const struct input_entry *entry, const char *folder)
{
	const char *name = entry->encoded ? entry->encoded : entry->path;
	for (size_t at = 0; folder[at]; at++) {
		if (at && folder[at] != '/')
			continue;
		name += strcspn(name, "/");
		name += *name == '/';
	}
	return name;
}

static bool add_entry(struct zip_writer *writer, const struct input *input,
                      const struct input_entry *entry, const char *name, struct report *report)
{
	const struct zip_record *record = &entry->record;
	if (record->kind == ZIP_FOLDER)
		return zip_writer_begin(writer, arena_path(report->arena, name, ""), 0, false);
	return zip_writer_begin(writer, name, record->entry.size, record->executable) &&
	       input_read(input, entry, zip_writer_add, writer, report);
}

bool repack_entries(const struct input *input, const struct layout_pack *pack,
                    const struct staged *to, struct report *report)
{
	const struct input_entry *first = pack->entries;
	if (pack->count == 1 && first->record.kind == ZIP_FILE &&
	    strcmp(first->path, pack->path) == 0)
		return input_read(input, first, copy_block,
		                  &(struct copy){ to, report, 0, first->record.entry.size },
		                  report);
	struct zip_job job = { .task = "packing", .names_encoded = input->names_guessed };
	for (size_t i = 0; i < pack->count; i++)
		job.total += first[i].record.entry.size;
	struct zip_writer *writer = zip_writer_open(to, job, report);
	struct report *sub = subreport_open(report);
	for (size_t i = 0; writer && i < pack->count; i++) {
		const char *name = name_below(&first[i], pack->path);
		if (*name && !entry_is_litter(name) &&
		    !subreport_merge(sub, report, add_entry(writer, input, &first[i], name, sub)))
			return false;
	}
	return writer && zip_writer_finish(writer);
}
