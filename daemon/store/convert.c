#include "daemon/store/convert.h"

#include "daemon/store/libarchive.h"
#include "daemon/store/subreport.h"
#include "daemon/store/zip_writer.h"
#include "libpack/common/io.h"
#include "libpack/common/unicode.h"
#include "libpack/os/locale.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct converter {
	const struct libarchive *library;
	struct archive *archive;
	gzFile gzip; /* libarchive does not check gzip's CRC, so zlib reads those */
	const char *path;
	struct unpack_limit limit;
	struct zip_writer *writer;
	struct report *report;
	char packed[ENTRY_BLOCK], block[ENTRY_BLOCK];
};

static void close_converter(void *resource)
{
	const struct converter *converter = resource;
	if (converter->archive)
		converter->library->archive_read_free(converter->archive);
	if (converter->gzip)
		gzclose(converter->gzip);
}

static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct converter *converter = context;
	*bytes = converter->packed;
	return gzread(converter->gzip, converter->packed, sizeof converter->packed);
}

static const char *gzip_fault(const struct converter *converter)
{
	int code = Z_OK;
	if (converter->gzip)
		gzerror(converter->gzip, &code);
	if (code == Z_MEM_ERROR)
		out_of_memory();
	return code == Z_OK          ? NULL
	       : code == Z_ERRNO     ? strerror(errno)
	       : code == Z_BUF_ERROR ? "it is cut short"
	                             : "its compressed data is damaged";
}

static bool unreadable(const struct converter *converter, const char *name)
{
	const char *cause = gzip_fault(converter);
	if (!cause)
		cause = libarchive_cause(converter->library, converter->archive);
	return entry_unreadable(converter->path, name, cause, converter->report);
}

static bool open_gzip(struct converter *converter, int fd)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return report_errno(converter->report, "cannot read %s", converter->path);
	converter->gzip = gzdopen(copy, "rb");
	if (!converter->gzip) {
		close_quietly(copy);
		out_of_memory();
	}
	return true;
}

static bool open_converter(struct converter *converter, int fd)
{
	const struct libarchive *library = converter->library;
	struct archive *archive = converter->archive = library->archive_read_new();
	if (!archive)
		out_of_memory();
	int (*const supports[])(struct archive *) = { library->archive_read_support_format_tar,
		                                      library->archive_read_support_format_7zip,
		                                      library->archive_read_support_filter_bzip2,
		                                      library->archive_read_support_filter_xz,
		                                      library->archive_read_support_filter_lzma,
		                                      library->archive_read_support_filter_lzip,
		                                      library->archive_read_support_filter_zstd,
		                                      library->archive_read_support_filter_lz4 };
	for (size_t i = 0; i < COUNT_OF(supports); i++) {
		if (supports[i](archive) < ARCHIVE_WARN)
			out_of_memory();
	}
	char magic[2];
	const bool gzipped = read_at(fd, magic, 2, 0) == 2 && memcmp(magic, "\x1f\x8b", 2) == 0;
	if (gzipped && !open_gzip(converter, fd))
		return false;
	if ((gzipped ? library->archive_read_open(archive, converter, NULL, read_gzip, NULL)
	             : library->archive_read_open_fd(archive, fd, ENTRY_BLOCK)) == ARCHIVE_OK)
		return true;
	if (gzip_fault(converter) || library->archive_errno(archive) != EILSEQ)
		return unreadable(converter, NULL);
	return report_fail(converter->report, PACK_ERROR_REFUSED,
	                   "%s is not a ZIP, tar or 7z archive\n"
	                   "  try: unpack it with another tool, and install the folder",
	                   converter->path);
}

static const char *safe_path(const struct converter *converter, const char *raw, enum zip_kind kind,
                             struct report *report)
{
	struct buffer *name = arena_buffer(report->arena);
	if (utf8_is_valid(raw, strlen(raw)))
		buffer_add_text(name, raw);
	else
		utf8_add_windows_1252(name, raw, strlen(raw));
	for (char *at = strchr(buffer_text(name), '\\'); at; at = strchr(at, '\\'))
		*at = '/';
	return entry_safe_path(converter->path, name->data, kind, report);
}

static bool copy_data(struct converter *converter, const char *name, uint64_t size)
{
	for (;;) {
		const la_ssize_t got = converter->library->archive_read_data(
			converter->archive, converter->block, sizeof converter->block);
		if (got < 0)
			return unreadable(converter, name);
		if ((uint64_t)got > size || (!got && size))
			return entry_unreadable(converter->path, name,
			                        "it does not have the size that it declares",
			                        converter->report);
		if (!got)
			return true;
		size -= (uint64_t)got;
		if (!zip_writer_add(converter->writer, converter->block, (size_t)got))
			return false;
	}
}

static enum zip_kind kind_of(const struct libarchive *library, struct archive_entry *entry)
{
	const mode_t type = library->archive_entry_filetype(entry);
	if (type == AE_IFLNK || library->archive_entry_hardlink(entry))
		return ZIP_LINK;
	return type == AE_IFREG ? ZIP_FILE : type == AE_IFDIR ? ZIP_FOLDER : ZIP_SPECIAL;
}

static bool copy_entry(struct converter *converter, struct archive_entry *entry, struct report *sub)
{
	const struct libarchive *library = converter->library;
	os_utf8_begin();
	const char *raw = library->archive_entry_pathname(entry);
	const enum zip_kind kind = kind_of(library, entry);
	os_utf8_end();
	if (!raw)
		return entry_unreadable(converter->path, NULL, "an entry has no readable name",
		                        converter->report);
	const char *name = safe_path(converter, raw, kind, sub);
	if (!name)
		return subreport_merge(sub, converter->report, false);
	if (library->archive_entry_is_encrypted(entry))
		return entry_unreadable(converter->path, name, "it is encrypted",
		                        converter->report);
	const uint64_t size = (uint64_t)library->archive_entry_size(entry);
	if (!unpack_limit_take(&converter->limit, size, converter->path, converter->report))
		return false;
	if (!*name)
		return true;
	if (kind == ZIP_FOLDER)
		return zip_writer_begin(converter->writer, arena_printf(sub->arena, "%s/", name),
		                        0);
	return zip_writer_begin(converter->writer, name, size) && copy_data(converter, name, size);
}

/* libarchive takes a tar that is cut between two entries for a whole one. */
static bool check_end(struct converter *converter)
{
	const struct libarchive *library = converter->library;
	struct archive *archive = converter->archive;
	if ((library->archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	    library->archive_filter_bytes(archive, 0) ==
	            library->archive_read_header_position(archive))
		return entry_unreadable(converter->path, NULL, "it is cut short",
		                        converter->report);
	for (int got; converter->gzip &&
	              (got = gzread(converter->gzip, converter->block, ENTRY_BLOCK)) > 0;) {
		if (!unpack_limit_take(&converter->limit, (uint64_t)got, converter->path,
		                       converter->report))
			return false;
	}
	return !gzip_fault(converter) || unreadable(converter, NULL);
}

static bool copy_entries(struct converter *converter)
{
	const struct libarchive *library = converter->library;
	struct report *sub = subreport_open(converter->report);
	for (size_t count = 0;; count++) {
		struct archive_entry *entry;
		os_utf8_begin();
		const int outcome = library->archive_read_next_header(converter->archive, &entry);
		os_utf8_end();
		if (outcome == ARCHIVE_EOF)
			return check_end(converter);
		/* A warning is about an owner, an attribute or an encoding. */
		if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
			return unreadable(converter, NULL);
		if (count == ZIP_ENTRY_LIMIT)
			return report_fail(converter->report, PACK_ERROR_REFUSED,
			                   "%s has more than the limit of 2,000,000 entries\n"
			                   "  try: split it into several packs",
			                   converter->path);
		if (!copy_entry(converter, entry, sub))
			return false;
		arena_reset(sub->arena);
	}
}

bool convert_to_zip(int fd, const char *path, const struct staged *zip, struct unpack_limit limit,
                    struct report *report)
{
	struct converter *converter = NEW(report->arena, struct converter);
	converter->path = path;
	converter->limit = limit;
	converter->report = report;
	converter->library = libarchive_load(report);
	arena_defer(report->arena, close_converter, converter);
	if (!converter->library || !open_converter(converter, fd))
		return false;
	const struct zip_job job = { .task = "unpacking", .uncompressed = true };
	converter->writer = zip_writer_open(zip, job, report);
	return converter->writer && copy_entries(converter) && zip_writer_finish(converter->writer);
}
