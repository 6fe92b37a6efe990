/* libarchive, loaded on first use: linking it would add 2 ms to every start of packd. */
#ifndef STORE_LIBARCHIVE_H
#define STORE_LIBARCHIVE_H

#include "daemon/support/report.h"

#include <archive.h>
#include <archive_entry.h>

/* Filters are named one by one, because some of the others run outside programs. */
/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X)                                                                    \
	X(errno) X(error_string) X(filter_bytes)                                                   \
	X(entry_clear) X(entry_copy_pathname) X(entry_free) X(entry_hardlink)                      \
	X(entry_is_encrypted) X(entry_mode) X(entry_new) X(entry_pathname) X(entry_set_mode)       \
	X(entry_set_size) X(entry_size)                                                            \
	X(read_data) X(read_data_block) X(read_free) X(read_header_position) X(read_new)           \
	X(read_next_header) X(read_open) X(read_open_fd) X(read_support_filter_bzip2)              \
	X(read_support_filter_lz4) X(read_support_filter_lzip) X(read_support_filter_lzma)         \
	X(read_support_filter_xz) X(read_support_filter_zstd) X(read_support_format_7zip)          \
	X(read_support_format_empty) X(read_support_format_raw) X(read_support_format_tar)         \
	X(write_close) X(write_data) X(write_finish_entry) X(write_free) X(write_header)           \
	X(write_new) X(write_open) X(write_set_bytes_in_last_block) X(write_set_format_zip)        \
	X(write_zip_set_compression_deflate) X(write_zip_set_compression_store)
/* clang-format on */

#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *archive_##name;

/* It takes names to be in the current locale: put os_utf8_begin() and os_utf8_end() around the
 * calls that handle them. */
struct libarchive {
	LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
};

/* Lasts as long as report->arena. NULL, with the report failed, if it is not installed. */
const struct libarchive *libarchive_load(struct report *report);
/* What went wrong in `archive`. Escapes if it was a lack of memory. */
const char *libarchive_cause(const struct libarchive *library, struct archive *archive);

#endif
