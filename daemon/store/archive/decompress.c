#include "daemon/store/archive/decompress.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* libarchive does not check gzip's CRC, so zlib reads first. It passes any other file through. */
struct decompressor {
	const struct libarchive *library;
	gzFile gzip;
	struct archive *filters;
	bool failed, ended;
	char packed[READ_BLOCK], block[READ_BLOCK];
};

static void close_decompressor(void *resource)
{
	const struct decompressor *decompressor = resource;
	if (decompressor->filters)
		decompressor->library->archive_read_free(decompressor->filters);
	if (decompressor->gzip)
		gzclose(decompressor->gzip);
}

static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct decompressor *decompressor = context;
	*bytes = decompressor->packed;
	return gzread(decompressor->gzip, decompressor->packed, sizeof decompressor->packed);
}

static void open_filters(struct decompressor *decompressor)
{
	const struct libarchive *library = decompressor->library;
	struct archive *filters = decompressor->filters = library->archive_read_new();
	if (!filters)
		out_of_memory();
	int (*const supports[])(struct archive *) = { library->archive_read_support_format_raw,
		                                      library->archive_read_support_format_empty,
		                                      library->archive_read_support_filter_bzip2,
		                                      library->archive_read_support_filter_xz,
		                                      library->archive_read_support_filter_lzma,
		                                      library->archive_read_support_filter_lzip,
		                                      library->archive_read_support_filter_zstd,
		                                      library->archive_read_support_filter_lz4 };
	for (size_t i = 0; i < COUNT_OF(supports); i++) {
		if (supports[i](filters) < ARCHIVE_WARN)
			out_of_memory();
	}
	struct archive_entry *entry;
	int outcome = library->archive_read_open(filters, decompressor, NULL, read_gzip, NULL);
	if (outcome == ARCHIVE_OK)
		outcome = library->archive_read_next_header(filters, &entry);
	decompressor->ended = outcome == ARCHIVE_EOF;
	decompressor->failed = outcome != ARCHIVE_OK && outcome != ARCHIVE_EOF;
}

struct decompressor *decompressor_open(const struct libarchive *library,
                                       const struct plain_file *file, struct report *report)
{
	struct decompressor *decompressor = NEW(report->arena, struct decompressor);
	decompressor->library = library;
	arena_defer(report->arena, close_decompressor, decompressor);
	const int fd = lseek(file->fd, 0, SEEK_SET) == 0 ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (fd < 0) {
		report_format_errno(report, "cannot read %s", file->path);
		return NULL;
	}
	decompressor->gzip = gzdopen(fd, "rb");
	if (!decompressor->gzip) {
		close_quietly(fd);
		out_of_memory();
	}
	open_filters(decompressor);
	return decompressor;
}

la_ssize_t decompressor_next(struct decompressor *decompressor, const void **bytes)
{
	*bytes = decompressor->block;
	if (decompressor->failed || decompressor->ended)
		return decompressor->failed ? -1 : 0;
	const la_ssize_t got = decompressor->library->archive_read_data(
		decompressor->filters, decompressor->block, sizeof decompressor->block);
	decompressor->failed = got < 0;
	decompressor->ended = got == 0;
	return got < 0 ? -1 : got;
}

const char *decompressor_fault(const struct decompressor *decompressor)
{
	int code = Z_OK;
	gzerror(decompressor->gzip, &code);
	if (code == Z_MEM_ERROR)
		out_of_memory();
	if (code != Z_OK)
		return code == Z_ERRNO       ? strerror(errno)
		       : code == Z_BUF_ERROR ? "it is cut short"
		                             : "its compressed data is damaged";
	return decompressor->failed ? libarchive_cause(decompressor->library, decompressor->filters)
	                            : NULL;
}
