#include "daemon/store/foreign.h"

#include "daemon/store/inner.h"
#include "daemon/store/libarchive.h"
#include "daemon/store/zip_writer.h"
#include "libpack/common/io.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct foreign {
	const struct libarchive *library;
	struct archive *archive;
	gzFile gzip; /* libarchive does not check gzip's CRC, so zlib reads those */
	const char *path;
	struct allowance allowance;
	struct zip_writer *writer;
	struct report *report;
	char packed[ENTRY_BLOCK], block[ENTRY_BLOCK];
};

static void close_foreign(void *resource)
{
	const struct foreign *foreign = resource;
	if (foreign->archive)
		foreign->library->archive_read_free(foreign->archive);
	if (foreign->gzip)
		gzclose(foreign->gzip);
}

static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct foreign *foreign = context;
	*bytes = foreign->packed;
	return gzread(foreign->gzip, foreign->packed, sizeof foreign->packed);
}

static const char *gzip_fault(const struct foreign *foreign)
{
	int code = Z_OK;
	if (foreign->gzip)
		gzerror(foreign->gzip, &code);
	if (code == Z_MEM_ERROR)
		out_of_memory();
	return code == Z_OK          ? NULL
	       : code == Z_ERRNO     ? strerror(errno)
	       : code == Z_BUF_ERROR ? "it is cut short"
	                             : "its compressed data is damaged";
}

static bool unreadable(const struct foreign *foreign, const char *name)
{
	const char *cause = gzip_fault(foreign);
	if (!cause)
		cause = libarchive_cause(foreign->library, foreign->archive);
	return entry_unreadable(foreign->path, name, cause, foreign->report);
}

static bool open_gzip(struct foreign *foreign, int fd)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return report_errno(foreign->report, "cannot read %s", foreign->path);
	foreign->gzip = gzdopen(copy, "rb");
	if (!foreign->gzip) {
		close_quietly(copy);
		out_of_memory();
	}
	return true;
}

static bool open_foreign(struct foreign *foreign, int fd)
{
	const struct libarchive *library = foreign->library;
	struct archive *archive = foreign->archive = library->archive_read_new();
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
	if (gzipped && !open_gzip(foreign, fd))
		return false;
	if ((gzipped ? library->archive_read_open(archive, foreign, NULL, read_gzip, NULL)
	             : library->archive_read_open_fd(archive, fd, ENTRY_BLOCK)) == ARCHIVE_OK)
		return true;
	if (gzip_fault(foreign) || library->archive_errno(archive) != EILSEQ)
		return unreadable(foreign, NULL);
	return report_fail(foreign->report, PACK_ERROR_REFUSED,
	                   "%s is not a ZIP, tar or 7z archive\n"
	                   "  try: unpack it with another tool, and install the folder",
	                   foreign->path);
}

static const char *admit(const struct foreign *foreign, const char *raw, enum zip_kind kind,
                         struct report *report)
{
	struct buffer *name = arena_buffer(report->arena);
	if (utf8_is_valid(raw, strlen(raw)))
		buffer_add_text(name, raw);
	else
		utf8_add_windows_1252(name, raw, strlen(raw));
	for (char *at = strchr(buffer_text(name), '\\'); at; at = strchr(at, '\\'))
		*at = '/';
	return entry_admit(foreign->path, name->data, kind, report);
}

static bool copy_data(struct foreign *foreign, const char *name, uint64_t size)
{
	for (;;) {
		const la_ssize_t got = foreign->library->archive_read_data(
			foreign->archive, foreign->block, sizeof foreign->block);
		if (got < 0)
			return unreadable(foreign, name);
		if ((uint64_t)got > size || (!got && size))
			return entry_unreadable(foreign->path, name,
			                        "it does not have the size that it declares",
			                        foreign->report);
		if (!got)
			return true;
		size -= (uint64_t)got;
		if (!zip_writer_add(foreign->writer, foreign->block, (size_t)got))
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

static bool copy_entry(struct foreign *foreign, struct archive_entry *entry, struct report *inner)
{
	const struct libarchive *library = foreign->library;
	locale_t before = uselocale(library->utf8);
	const char *raw = library->archive_entry_pathname(entry);
	const enum zip_kind kind = kind_of(library, entry);
	uselocale(before);
	if (!raw)
		return entry_unreadable(foreign->path, NULL, "an entry has no readable name",
		                        foreign->report);
	const char *name = admit(foreign, raw, kind, inner);
	if (!name)
		return inner_end(inner, foreign->report, false);
	if (library->archive_entry_is_encrypted(entry))
		return entry_unreadable(foreign->path, name, "it is encrypted", foreign->report);
	const uint64_t size = (uint64_t)library->archive_entry_size(entry);
	if (!allowance_take(&foreign->allowance, size, foreign->path, foreign->report))
		return false;
	if (!*name)
		return true;
	if (kind == ZIP_FOLDER)
		return zip_writer_begin(foreign->writer, arena_printf(inner->arena, "%s/", name),
		                        0);
	return zip_writer_begin(foreign->writer, name, size) && copy_data(foreign, name, size);
}

/* libarchive takes a tar that is cut between two entries for a whole one. */
static bool check_end(struct foreign *foreign)
{
	const struct libarchive *library = foreign->library;
	struct archive *archive = foreign->archive;
	if ((library->archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	    library->archive_filter_bytes(archive, 0) ==
	            library->archive_read_header_position(archive))
		return entry_unreadable(foreign->path, NULL, "it is cut short", foreign->report);
	for (int got;
	     foreign->gzip && (got = gzread(foreign->gzip, foreign->block, ENTRY_BLOCK)) > 0;) {
		if (!allowance_take(&foreign->allowance, (uint64_t)got, foreign->path,
		                    foreign->report))
			return false;
	}
	return !gzip_fault(foreign) || unreadable(foreign, NULL);
}

static bool copy_entries(struct foreign *foreign)
{
	const struct libarchive *library = foreign->library;
	struct report *inner = inner_open(foreign->report);
	for (size_t count = 0;; count++) {
		struct archive_entry *entry;
		locale_t before = uselocale(library->utf8);
		const int outcome = library->archive_read_next_header(foreign->archive, &entry);
		uselocale(before);
		if (outcome == ARCHIVE_EOF)
			return check_end(foreign);
		/* A warning is about an owner, an attribute or an encoding. */
		if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
			return unreadable(foreign, NULL);
		if (count == ZIP_ENTRY_LIMIT)
			return report_fail(foreign->report, PACK_ERROR_REFUSED,
			                   "%s has more than the limit of 2,000,000 entries\n"
			                   "  try: split it into several packs",
			                   foreign->path);
		if (!copy_entry(foreign, entry, inner))
			return false;
		arena_reset(inner->arena);
	}
}

bool foreign_to_zip(int fd, const char *path, const struct staged *zip, struct allowance allowance,
                    struct report *report)
{
	struct foreign *foreign = NEW(report->arena, struct foreign);
	foreign->path = path;
	foreign->allowance = allowance;
	foreign->report = report;
	foreign->library = libarchive_load(report);
	arena_defer(report->arena, close_foreign, foreign);
	if (!foreign->library || !open_foreign(foreign, fd))
		return false;
	const struct zip_job job = { .task = "unpacking", .uncompressed = true };
	foreign->writer = zip_writer_open(zip, job, report);
	return foreign->writer && copy_entries(foreign) && zip_writer_finish(foreign->writer);
}
