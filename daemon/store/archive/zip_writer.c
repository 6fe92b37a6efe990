#include "daemon/store/archive/zip_writer.h"

#include "daemon/store/archive/libarchive.h"
#include "libpack/common/io.h"
#include "libpack/common/unicode.h"
#include "libpack/os/locale.h"

#include <errno.h>
#include <string.h>

struct zip_writer {
	const struct libarchive *library;
	struct archive *archive;
	struct archive_entry *entry;
	const struct staged *file;
	struct report *report;
	struct zip_job job;
	uint64_t done;
	int cause;      /* the errno of a write that failed */
	bool abandoned; /* whatever libarchive still has to write is dropped */
};

/* Deflating these gains nothing, and stored entries can be opened and sought in place. */
static const char *const compressed_suffixes[] = { ".pack", ".zip",  ".pk3",  ".png",  ".jpg",
	                                           ".jpeg", ".webp", ".ogg",  ".opus", ".flac",
	                                           ".mp3",  ".mp4",  ".webm", ".gz",   ".xz",
	                                           ".zst",  ".7z" };

bool is_worth_deflating(const char *path, uint64_t size)
{
	const char *suffix = strrchr(path, '.');
	for (size_t i = 0; suffix && i < COUNT_OF(compressed_suffixes); i++) {
		if (ascii_same(suffix, compressed_suffixes[i], strlen(compressed_suffixes[i]) + 1))
			return false;
	}
	return size > 0;
}

/* A failure is kept from libarchive, which leaks its compressor if it cannot finish an entry. */
static la_ssize_t write_block(struct archive *archive, void *context, const void *bytes,
                              size_t size)
{
	(void)archive;
	struct zip_writer *writer = context;
	if (!writer->abandoned && !writer->cause && !write_all(writer->file->fd, bytes, size))
		writer->cause = errno;
	return (la_ssize_t)size;
}

static bool check_write(const struct zip_writer *writer, bool ok)
{
	if (writer->cause) {
		errno = writer->cause;
		return staged_fail(writer->file, writer->report);
	}
	/* The one failure that libarchive leaves unexplained is that of copying an entry. */
	if (!ok && !writer->library->archive_error_string(writer->archive))
		out_of_memory();
	return ok || report_fail(writer->report, PACK_ERROR_IO, "cannot write a ZIP in %s: %s",
	                         writer->file->folder,
	                         libarchive_cause(writer->library, writer->archive));
}

static void free_writer(void *resource)
{
	struct zip_writer *writer = resource;
	writer->abandoned = true;
	if (writer->archive)
		writer->library->archive_write_free(writer->archive);
	if (writer->entry)
		writer->library->archive_entry_free(writer->entry);
}

struct zip_writer *zip_writer_open(const struct staged *file, struct zip_job job,
                                   struct report *report)
{
	const struct libarchive *library = libarchive_load(report);
	if (!library)
		return NULL;
	struct zip_writer *writer = NEW(report->arena, struct zip_writer);
	*writer = (struct zip_writer){
		.library = library, .file = file, .report = report, .job = job
	};
	arena_defer(report->arena, free_writer, writer);
	struct archive *archive = writer->archive = library->archive_write_new();
	writer->entry = library->archive_entry_new();
	if (!archive || !writer->entry)
		out_of_memory();
	const bool ok =
		library->archive_write_set_format_zip(archive) == ARCHIVE_OK &&
		library->archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
		library->archive_write_open(archive, writer, NULL, write_block, NULL) == ARCHIVE_OK;
	return check_write(writer, ok) ? writer : NULL;
}

bool zip_writer_begin(struct zip_writer *writer, const char *path, uint64_t size, bool executable)
{
	const struct libarchive *library = writer->library;
	struct archive *archive = writer->archive;
	const bool is_utf8 = !writer->job.names_encoded && !ascii_only(path, strlen(path));
	if (is_utf8 && !os_has_utf8_locale())
		return report_fail(writer->report, PACK_ERROR_IO,
		                   "cannot write the name %s: the locale C.UTF-8 cannot be loaded\n"
		                   "  try: install that locale, then packctl stop",
		                   path);
	const bool is_folder = path[strlen(path) - 1] == '/';
	int (*const choose_method)(struct archive *) =
		!is_worth_deflating(path, size)
			? library->archive_write_zip_set_compression_store
			: library->archive_write_zip_set_compression_deflate;
	/* Times and owners stay unset, and a mode is one of two. */
	if (is_utf8)
		os_utf8_begin();
	library->archive_entry_clear(writer->entry);
	library->archive_entry_copy_pathname(writer->entry, path);
	library->archive_entry_set_mode(
		writer->entry, is_folder ? AE_IFDIR | 0755 : AE_IFREG | (executable ? 0755 : 0644));
	library->archive_entry_set_size(writer->entry, (la_int64_t)size);
	const bool ok = library->archive_write_finish_entry(archive) == ARCHIVE_OK &&
	                choose_method(archive) == ARCHIVE_OK &&
	                library->archive_write_header(archive, writer->entry) == ARCHIVE_OK;
	if (is_utf8)
		os_utf8_end();
	return check_write(writer, ok) && zip_writer_add(writer, "", 0);
}

bool zip_writer_add(void *writer, const void *bytes, size_t size)
{
	struct zip_writer *zip = writer;
	const bool ok = !size || zip->library->archive_write_data(zip->archive, bytes, size) ==
	                                 (la_ssize_t)size;
	zip->done += size;
	return check_write(zip, ok) &&
	       report_progress(zip->report, zip->job.task, zip->done, zip->job.total);
}

bool zip_writer_finish(struct zip_writer *writer)
{
	return check_write(writer,
	                   writer->library->archive_write_close(writer->archive) == ARCHIVE_OK);
}
