#include "daemon/store/repository/delta.h"

#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/download.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/format/zip_map.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"
#include "daemon/support/map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A request costs about as much as this many bytes, so a shorter gap is fetched too. */
enum { REQUEST_COST = 512, BLOCK_SIZE = 1 << 16 };

struct delta {
	struct repo_job *job;
	struct arena *arena;
	const char *url, *path;
	struct zip_source old, new;
	struct zip_map old_map, new_map;
	struct map old_groups, old_names; /* to indexes into old_map.groups and old_entries */
	LIST(const struct map_entry *) old_entries;
	LIST(struct map_group *) changed;
	LIST(struct span) wanted;
	uint64_t copied;
	bool must_end; /* the report has failed */
};

const char *published_name(struct arena *arena, const struct index_file *file, const char *suffix)
{
	return arena_printf(arena, "packs/%s%s", file->bytes.hash, suffix);
}

static bool write_at(const struct delta *delta, const void *bytes, size_t size, uint64_t offset)
{
	return lseek(delta->new.fd, (off_t)offset, SEEK_SET) >= 0 &&
	       write_all(delta->new.fd, bytes, size);
}

static bool copy_span(struct delta *delta, struct span from, uint64_t to)
{
	char block[BLOCK_SIZE];
	for (size_t size; from.size; from.start += size, from.size -= size, to += size) {
		size = from.size < sizeof block ? (size_t)from.size : sizeof block;
		delta->copied += size;
		delta->must_end = !report_progress(delta->job->report, "reusing the old version",
		                                   delta->copied, delta->new.size);
		if (delta->must_end ||
		    !zip_source_read(&delta->old, block, size, from.start, NULL) ||
		    !write_at(delta, block, size, to))
			return false;
	}
	return true;
}

/* Spans have to come in order. */
static void want(struct delta *delta, uint64_t start, uint64_t size)
{
	if (!size)
		return;
	if (delta->wanted.count) {
		struct span *last = &delta->wanted.at[delta->wanted.count - 1];
		if (start - (last->start + last->size) < REQUEST_COST) {
			last->size = start + size - last->start;
			return;
		}
	}
	LIST_ADD(delta->arena, &delta->wanted, (struct span){ start, size });
}

/* One range a request, since S3 answers several with the whole file. */
static bool fetch_wanted(struct delta *delta)
{
	transfer_list transfers = { 0 };
	LIST_EACH (span, &delta->wanted)
		LIST_ADD(delta->arena, &transfers,
		         (struct transfer){ TRANSFER_RANGE, delta->url, delta->path, span->start,
		                            .size = span->size });
	delta->wanted.count = 0;
	delta->must_end =
		!transfers_run(delta->job, &transfers, STOP_AT_FAILURE, "downloading the changes");
	LIST_EACH (transfer, &transfers)
		if (transfer->outcome != TRANSFER_DONE)
			return false;
	return !delta->must_end;
}

static const char *group_key(struct arena *arena, const struct map_group *group)
{
	return arena_printf(arena, "%" PRIx64 " %" PRIx64 " %" PRIx64, zip_u64(group->hash),
	                    group->data.size, group->directory.size);
}

static const char *entry_key(struct arena *arena, const struct map_entry *entry)
{
	const struct zip_entry *zip = &entry->record.entry;
	return arena_printf(arena, "%x %x %" PRIx64 " %" PRIx64 " %" PRIx64 " %.*s", zip->method,
	                    zip->crc, zip->size, zip->packed_size, entry->size,
	                    (int)entry->record.name_length, entry->record.name);
}

static void index_old(struct delta *delta)
{
	struct arena *arena = delta->arena;
	LIST_EACH (group, &delta->old_map.groups) {
		*map_at(arena, &delta->old_groups, group_key(arena, group)) =
			(uint32_t)(group - delta->old_map.groups.at);
		LIST_EACH (entry, &group->entries) {
			*map_at(arena, &delta->old_names, entry_key(arena, entry)) =
				(uint32_t)delta->old_entries.count;
			LIST_ADD(arena, &delta->old_entries, entry);
		}
	}
}

static const struct map_entry *old_entry(const struct delta *delta, const struct map_entry *entry)
{
	const uint32_t found = map_find(&delta->old_names, entry_key(delta->arena, entry));
	return found == MAP_NONE ? NULL : delta->old_entries.at[found];
}

/* Copies the groups that match, and fetches the records of the others, and the ZIP's end. */
static bool take_groups(struct delta *delta)
{
	struct buffer *records = arena_buffer(delta->arena);
	uint64_t end = 0;
	LIST_EACH (group, &delta->new_map.groups) {
		const uint32_t found = map_find(&delta->old_groups, group_key(delta->arena, group));
		end = group->directory.start + group->directory.size;
		if (found == MAP_NONE) {
			LIST_ADD(delta->arena, &delta->changed, group);
			want(delta, group->directory.start, group->directory.size);
			continue;
		}
		const struct map_group *old = &delta->old_map.groups.at[found];
		buffer_truncate(records, 0);
		LIST_EACH (entry, &old->entries)
			entry_add_record(entry,
			                 entry->record.entry.offset - old->data.start +
			                         group->data.start,
			                 records);
		if (!copy_span(delta, old->data, group->data.start) ||
		    !write_at(delta, records->data, records->length, group->directory.start))
			return false;
	}
	want(delta, end, delta->new.size - end);
	return fetch_wanted(delta);
}

static bool take_entries(struct delta *delta)
{
	LIST_EACH (group, &delta->changed) {
		if (!group_read_entries(delta->arena, &delta->new, *group))
			return false;
		LIST_EACH (entry, &(*group)->entries) {
			const struct map_entry *old = old_entry(delta, entry);
			const uint64_t start = entry->record.entry.offset;
			if (!old)
				want(delta, start, entry->size);
			else if (!copy_span(delta,
			                    (struct span){ old->record.entry.offset, old->size },
			                    start))
				return false;
		}
	}
	return fetch_wanted(delta);
}

/* An entry with the same contents may have another time in its local header. */
static bool take_headers(struct delta *delta)
{
	LIST_EACH (group, &delta->changed) {
		unsigned char hash[GROUP_HASH_SIZE];
		if (group_hash(&delta->new, *group, hash) &&
		    memcmp(hash, (*group)->hash, sizeof hash) == 0)
			continue;
		LIST_EACH (entry, &(*group)->entries) {
			const struct map_entry *old = old_entry(delta, entry);
			struct span packed;
			if (!old || !entry_packed_span(&delta->old, old, &packed))
				continue;
			const uint64_t start = entry->record.entry.offset,
				       end = packed.start + packed.size;
			want(delta, start, packed.start);
			want(delta, start + end, entry->size - end);
		}
	}
	return fetch_wanted(delta);
}

static bool read_maps(struct delta *delta, const text_list *mirrors, const struct index_file *file,
                      const char *old_zip)
{
	struct download map = { { mirrors->at, 1, 1 },
		                published_name(delta->arena, file, ".map"),
		                file->map,
		                .bytes = arena_buffer(delta->arena) };
	delta->old.fd =
		*arena_own_fd(delta->arena, open(old_zip, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	delta->old.size = stamp_at(old_zip).size;
	if (delta->old.fd < 0 || !zip_map_make(delta->arena, &delta->old, &delta->old_map))
		return false;
	delta->must_end = !downloads_run(delta->job, &(download_list){ &map, 1, 1 },
	                                 "downloading the changes");
	return !delta->must_end && map.path &&
	       zip_map_parse(delta->arena, map.bytes, file->bytes.size, &delta->new_map);
}

bool delta_prepare(struct repo_job *job, const text_list *mirrors, const struct index_file *file,
                   const char *old_zip)
{
	const char *cached = cache_path(job, file->bytes.hash, "");
	if (!file->map.size || file->map.size > MAP_BYTE_LIMIT || job->offline ||
	    url_is_local(mirrors->at[0]) || path_exists(cached) ||
	    path_exists(cache_path(job, file->bytes.hash, ".part")))
		return true;
	struct arena *arena = arena_child(job->report->arena);
	struct delta delta = {
		job, arena, url_join(arena, mirrors->at[0], published_name(arena, file, ".pack")),
		.path = cache_path(job, file->bytes.hash, ".delta")
	};
	const int *claim =
		read_maps(&delta, mirrors, file, old_zip) ? file_claim(arena, delta.path) : NULL;
	if (claim) {
		delta.new = (struct zip_source){ .fd = *claim, .size = file->bytes.size };
		index_old(&delta);
		if (!(ftruncate(*claim, (off_t)file->bytes.size) == 0 && take_groups(&delta) &&
		      take_entries(&delta) && take_headers(&delta) &&
		      rename(delta.path, cached) == 0))
			unlink(delta.path);
	}
	arena_free(arena);
	return !delta.must_end;
}
