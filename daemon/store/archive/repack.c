#include "daemon/store/archive/repack.h"

#include "daemon/store/archive/zip_writer.h"
#include "daemon/store/disk/paths.h"
#include "daemon/support/subreport.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct copy {
	const struct staged *to;
	int fd; /* its own, or that of a file in it */
	struct report *report;
	const char *task;
	uint64_t done, total;
};

static struct copy copy_into(const struct staged *to, uint64_t total, struct report *report)
{
	return (struct copy){ to, to->fd, report, "copying", 0, total };
}

static bool copy_block(void *context, const void *bytes, size_t size)
{
	struct copy *copy = context;
	copy->done += size;
	return (write_all(copy->fd, bytes, size) || staged_fail(copy->to, copy->report)) &&
	       report_progress(copy->report, copy->task, copy->done, copy->total);
}

static uint64_t total_size(const struct layout_pack *pack)
{
	uint64_t total = 0;
	for (size_t i = 0; i < pack->count; i++)
		total += pack->entries[i].record.entry.size;
	return total;
}

bool repack_file(const struct plain_file *zip, const struct staged *to, struct report *report)
{
	struct copy copy = copy_into(to, zip->stamp.size, report);
	return plain_file_read(zip, copy_block, &copy, report);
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
	    strcmp(first->path, pack->path) == 0) {
		struct copy copy = copy_into(to, total_size(pack), report);
		return input_read(input, first, copy_block, &copy, report);
	}
	const struct zip_job job = { "packing", total_size(pack), input->names_guessed };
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

static bool unpack_entry(struct copy *copy, const struct input *input,
                         const struct input_entry *entry, const char *name)
{
	struct report *report = copy->report;
	const char *path = arena_path(report->arena, copy->to->path, name);
	const bool is_folder = entry->record.kind == ZIP_FOLDER;
	if (make_folders(is_folder ? path : path_parent(report->arena, path), 0777)) {
		if (is_folder)
			return true;
		copy->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		                entry->record.executable ? 0777 : 0666);
		if (copy->fd >= 0) {
			arena_own_fd(report->arena, copy->fd);
			return input_read(input, entry, copy_block, copy, report);
		}
	}
	return errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG
	               ? entry_unreadable(input->shown, entry->path, "it cannot be a file here",
	                                  report)
	               : staged_fail(copy->to, report);
}

bool repack_tree(const struct input *input, const struct layout_pack *pack,
                 const struct staged *tree, struct report *report)
{
	struct copy copy = { tree, -1, subreport_open(report), "unpacking", 0, total_size(pack) };
	for (size_t i = 0; i < pack->count; i++) {
		const char *name = pack->entries[i].path + strlen(pack->path);
		name += *name == '/';
		if (*name && !entry_is_litter(name) &&
		    !subreport_merge(copy.report, report,
		                     unpack_entry(&copy, input, &pack->entries[i], name)))
			return false;
	}
	return os_sync_trees(&tree->path, 1) || staged_fail(tree, report);
}
