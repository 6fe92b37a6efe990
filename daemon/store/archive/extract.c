#include "daemon/store/archive/extract.h"

#include "daemon/index/archive/code_page.h"
#include "daemon/store/archive/decompress.h"
#include "daemon/support/map.h"
#include "libpack/os/locale.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { TAR_BLOCK = 512, TAR_MAGIC_AT = 257 };

struct extraction {
	const struct libarchive *library;
	struct archive *archive;
	struct decompressor *decompressor; /* of a tar; NULL for a 7z */
	const char *block;                 /* the latest that it gave */
	uint64_t block_start, block_end;
	const struct staged *spool;
	struct input *input;
	struct map by_name; /* the latest entry of each name, for hard links */
	struct unpack_limit limit;
	struct report *report;
};

static void close_archive(void *resource)
{
	struct extraction *work = resource;
	if (work->archive)
		work->library->archive_read_free(work->archive);
	work->archive = NULL;
}

static void new_archive(struct extraction *work, int (*support_format)(struct archive *))
{
	close_archive(work);
	work->archive = work->library->archive_read_new();
	if (!work->archive || support_format(work->archive) < ARCHIVE_WARN)
		out_of_memory();
}

static bool refuse(const struct extraction *work, const char *name, const char *cause)
{
	return entry_unreadable(work->input->shown, name, cause, work->report);
}

static const char *stream_fault(const struct extraction *work)
{
	return work->decompressor ? decompressor_fault(work->decompressor) : NULL;
}

static bool refuse_unreadable(const struct extraction *work, const char *name)
{
	const char *cause = stream_fault(work);
	return refuse(work, name, cause ? cause : libarchive_cause(work->library, work->archive));
}

static la_ssize_t next_block(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct extraction *work = context;
	const la_ssize_t got = decompressor_next(work->decompressor, bytes);
	work->block = *bytes;
	work->block_start = work->block_end;
	work->block_end += got > 0 ? (uint64_t)got : 0;
	return got;
}

static bool is_other_format(const struct extraction *work)
{
	return !stream_fault(work) && work->library->archive_errno(work->archive) == EILSEQ;
}

static bool open_tar(struct extraction *work, const struct plain_file *file)
{
	work->decompressor = decompressor_open(work->library, file, work->report);
	if (!work->decompressor)
		return false;
	new_archive(work, work->library->archive_read_support_format_tar);
	if (work->library->archive_read_open(work->archive, work, NULL, next_block, NULL) ==
	    ARCHIVE_OK)
		return true;
	if (!is_other_format(work))
		return refuse_unreadable(work, NULL);
	work->report->code = PACK_ERROR_NOT_FOUND;
	return false;
}

/* A 7z has to be sought in, so it does not come through the decompressor. */
static bool open_archive(struct extraction *work, const struct plain_file *file)
{
	new_archive(work, work->library->archive_read_support_format_7zip);
	if (work->library->archive_read_open_fd(work->archive, file->fd, READ_BLOCK) == ARCHIVE_OK)
		return true;
	return is_other_format(work) ? open_tar(work, file) : refuse_unreadable(work, NULL);
}

/* The holes of a sparse file stay holes in the spool. */
static bool spool_data(struct extraction *work, const char *name, struct zip_entry *entry)
{
	entry->offset = work->input->source.size;
	work->input->source.size += entry->size;
	for (uint64_t end = 0;;) {
		const void *bytes;
		size_t size = 0;
		la_int64_t offset = 0;
		const int outcome = work->library->archive_read_data_block(work->archive, &bytes,
		                                                           &size, &offset);
		if (outcome != ARCHIVE_OK && outcome != ARCHIVE_EOF)
			return refuse_unreadable(work, name);
		const uint64_t start = (uint64_t)offset;
		if (outcome == ARCHIVE_EOF && (end == entry->size || start == entry->size))
			return true;
		if (outcome == ARCHIVE_EOF || start < end || start > entry->size ||
		    size > entry->size - start)
			return refuse(work, name, "it does not have the size that it declares");
		end = start + size;
		if (!staged_write_at(work->spool, bytes, size, entry->offset + start,
		                     work->report) ||
		    !report_progress(work->report, "unpacking", entry->offset + end, 0))
			return false;
	}
}

static const char *without_dot_prefix(const char *name)
{
	while (name[0] == '.' && name[1] == '/')
		name += 1 + strspn(name + 1, "/");
	return name;
}

/* A hard link is a second name for the bytes of an earlier file. Any other stays a link. */
static void follow_hard_link(const struct extraction *work, const char *target,
                             struct zip_record *record)
{
	const uint32_t found = map_find(&work->by_name, without_dot_prefix(target));
	const struct zip_record *file =
		found == MAP_NONE ? NULL : &work->input->entries.at[found].record;
	record->kind = file && file->kind == ZIP_FILE ? ZIP_FILE : ZIP_LINK;
	if (record->kind == ZIP_FILE) {
		record->entry = file->entry;
		record->executable = file->executable;
	}
}

static enum zip_kind kind_of(mode_t mode)
{
	const mode_t type = mode & AE_IFMT;
	return type == AE_IFREG   ? ZIP_FILE
	       : type == AE_IFDIR ? ZIP_FOLDER
	       : type == AE_IFLNK ? ZIP_LINK
	                          : ZIP_SPECIAL;
}

static bool add_entry(struct extraction *work, struct archive_entry *entry)
{
	const struct libarchive *library = work->library;
	struct arena *arena = work->report->arena;
	os_utf8_begin();
	const char *name = library->archive_entry_pathname(entry);
	const char *target = library->archive_entry_hardlink(entry);
	os_utf8_end();
	if (!name)
		return refuse(work, NULL, "an entry has no readable name");
	if (library->archive_entry_is_encrypted(entry))
		return refuse(work, name, "it is encrypted");
	const mode_t mode = library->archive_entry_mode(entry);
	struct zip_record record = { .entry.size = (uint64_t)library->archive_entry_size(entry),
		                     .kind = target ? ZIP_FILE : kind_of(mode),
		                     .executable = mode & S_IXUSR,
		                     .name = arena_text(arena, name),
		                     .name_length = strlen(name) };
	/* pax lets a hard link carry the data again. */
	const bool shares_data = target && !record.entry.size;
	if (shares_data)
		follow_hard_link(work, target, &record);
	if (!unpack_limit_take(&work->limit, record.entry.size, work->input->shown, work->report) ||
	    (record.kind == ZIP_FILE && !shares_data &&
	     !spool_data(work, record.name, &record.entry)))
		return false;
	const size_t number = work->input->entries.count;
	LIST_ADD(arena, &work->input->entries,
	         (struct input_entry){ .record = record, .number = number });
	*map_at(arena, &work->by_name, without_dot_prefix(record.name)) = (uint32_t)number;
	return true;
}

/* Reads what follows a tar's end mark, since the compressor's checksum comes after that. */
static bool read_trailer(struct extraction *work, uint64_t at)
{
	bool has_data = false;
	for (;;) {
		for (at = at < work->block_start ? work->block_start : at; at < work->block_end;
		     at++) {
			const char *byte = work->block + (at - work->block_start);
			has_data |= *byte != 0;
			if (at % TAR_BLOCK == TAR_MAGIC_AT &&
			    work->block_end - at >= strlen("ustar") &&
			    memcmp(byte, "ustar", strlen("ustar")) == 0)
				return refuse(work, NULL,
				              "entries follow its end: it is damaged, or is two "
				              "tars in one file");
		}
		const void *bytes;
		const la_ssize_t got = next_block(NULL, work, &bytes);
		if (got <= 0)
			break;
		if (!unpack_limit_take(&work->limit, (uint64_t)got, work->input->shown,
		                       work->report) ||
		    !report_progress(work->report, "unpacking", work->input->source.size, 0))
			return false;
	}
	if (stream_fault(work))
		return refuse_unreadable(work, NULL);
	if (has_data)
		report_notice(work->report, "%s: ignored the bytes that follow the end of the tar",
		              work->input->shown);
	return true;
}

/* libarchive takes a tar that is cut between two entries for a whole one. */
static bool check_tar_end(struct extraction *work)
{
	const la_int64_t end = work->library->archive_filter_bytes(work->archive, 0);
	return read_trailer(work, (uint64_t)end) &&
	       (end != work->library->archive_read_header_position(work->archive) ||
	        refuse(work, NULL, "it is cut short"));
}

static bool read_entries(struct extraction *work)
{
	const struct libarchive *library = work->library;
	for (bool warned = false;;) {
		struct archive_entry *entry;
		os_utf8_begin();
		const int outcome = library->archive_read_next_header(work->archive, &entry);
		os_utf8_end();
		if (outcome == ARCHIVE_EOF)
			return !work->decompressor || check_tar_end(work);
		/* This one warning is of a name or an owner that is not UTF-8, and loses nothing.
		 */
		const bool is_harmless =
			outcome == ARCHIVE_WARN && library->archive_errno(work->archive) == EILSEQ;
		if (outcome != ARCHIVE_OK && !is_harmless)
			return refuse_unreadable(work, NULL);
		if (is_harmless && !warned)
			report_notice(work->report, "%s: %s", work->input->shown,
			              libarchive_cause(library, work->archive));
		warned |= is_harmless;
		if (work->input->entries.count == ZIP_ENTRY_LIMIT)
			return report_fail(work->report, PACK_ERROR_REFUSED,
			                   "%s has more than the limit of 2,000,000 entries\n"
			                   "  try: split it into several packs",
			                   work->input->shown);
		if (!add_entry(work, entry))
			return false;
	}
}

static bool decode_names(struct input *input, struct report *report)
{
	struct name_decoder *decoder = name_decoder_create(report->arena, NAMES_OF_TAR);
	LIST_EACH (entry, &input->entries)
		name_decoder_learn(decoder, entry->record.name, entry->record.name_length);
	struct buffer *name = arena_buffer(report->arena);
	LIST_EACH (entry, &input->entries) {
		buffer_truncate(name, 0);
		name_decode(decoder, entry->record.name, entry->record.name_length, false, name);
		entry->path =
			entry_safe_path(input->shown, buffer_text(name), &entry->record, report);
		if (!entry->path)
			return false;
	}
	const char *guess = name_decoder_warning(decoder);
	if (guess)
		report_notice(report, "%s: warning: %s", input->shown, guess);
	return true;
}

bool extract_archive(const struct plain_file *archive, const struct staged *spool,
                     struct unpack_limit limit, struct input *input, struct report *report)
{
	*input = (struct input){ .source.fd = spool->fd, .unpacked = true, .shown = archive->path };
	struct extraction *work = NEW(report->arena, struct extraction);
	*work = (struct extraction){ .library = libarchive_load(report),
		                     .spool = spool,
		                     .input = input,
		                     .limit = limit,
		                     .report = report };
	arena_defer(report->arena, close_archive, work);
	if (!work->library || !open_archive(work, archive) || !read_entries(work) ||
	    !decode_names(input, report))
		return false;
	input_sort(input, report->arena);
	return ftruncate(spool->fd, (off_t)input->source.size) == 0 || staged_fail(spool, report);
}
