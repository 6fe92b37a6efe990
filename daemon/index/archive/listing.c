#include "daemon/index/archive/gather.h"

#include "libpack/common/unicode.h"
#include "libpack/common/words.h"

#include <errno.h>
#include <stdlib.h>

enum { READ_BLOCK = 1 << 18 };

bool is_shortage(int cause)
{
	return cause == EMFILE || cause == ENFILE || cause == ENOMEM;
}

/* Of two files with one key, the first in byte order stays; of the very same name, the later. */
static void resolve_clash(struct arena *arena, struct listing *listing, struct listed_file *kept,
                          struct listed_file other)
{
	const int order = strcmp(other.path, kept->path);
	const char *loser = order > 0 ? other.path : kept->path;
	if (order < 0 || (order == 0 && !other.disk_path))
		*kept = other;
	kept->has_twin = true;
	if (order == 0)
		problem_add(arena, &listing->problems, SEVERITY_WARNING,
		            (struct origin){ loser, 0 },
		            "two files have this name; one is left out");
	else
		problem_add(arena, &listing->problems, SEVERITY_WARNING,
		            (struct origin){ loser, 0 },
		            "left out: it differs from %s only in letter case or composition; "
		            "rename one of them",
		            kept->path);
}

static uint64_t may_fold(uint64_t word)
{
	return word | word_capitals(word);
}

static void add_key(struct arena *arena, struct buffer *folded, struct listed_file *file)
{
	size_t length = file->key_length ? file->key_length : strlen(file->path);
	file->key = file->path;
	if (any_word(file->path, length, may_fold)) {
		buffer_truncate(folded, 0);
		fold_add(folded, file->path, length);
		length = folded->length;
		if (strcmp(buffer_text(folded), file->path) != 0)
			file->key = arena_slice(arena, folded->data, length);
	}
	file->key_length = (uint32_t)length;
	file->hash = hash_bytes(file->key, length);
}

/* Every file of every pack comes through here, and a struct map is slower for that. */
void listing_add_keys(struct arena *arena, struct listing *listing)
{
	size_t mask = 7;
	while (mask < listing->files.count * 4)
		mask = mask * 2 + 1;
	uint32_t *slots = NEW_ARRAY(arena, uint32_t, mask + 1); /* an index plus one */
	struct buffer *folded = arena_buffer(arena);
	struct listed_file *files = listing->files.at;
	uint32_t kept = 0;
	for (size_t i = 0; i < listing->files.count; i++) {
		struct listed_file *file = &files[i];
		add_key(arena, folded, file);
		size_t at = file->hash & mask;
		while (slots[at] && (files[slots[at] - 1].hash != file->hash ||
		                     strcmp(files[slots[at] - 1].key, file->key) != 0))
			at = (at + 1) & mask;
		if (slots[at]) {
			resolve_clash(arena, listing, &files[slots[at] - 1], *file);
			continue;
		}
		if (kept != i)
			files[kept] = *file;
		slots[at] = ++kept;
	}
	listing->files.count = kept;
}

void gather_archived(struct arena *arena, const struct archive_index *index,
                     const struct archive_node *node, struct listing *listing)
{
	listing->files.at = NEW_ARRAY(arena, struct listed_file, node->count);
	listing->files.count = listing->files.room = node->count;
	const struct archive_entry *entry = &index->entries[node->first];
	LIST_EACH (file, &listing->files) {
		file->path = entry->path;
		file->key_length = entry->length;
		file->size = entry->zip.size;
		file->zip = entry->zip;
		file->executable = entry->executable;
		entry = &index->entries[entry->next];
	}
	LIST_EACH (problem, &node->problems)
		problem_add(arena, &listing->problems, problem->severity, problem->origin, "%s",
		            problem->message);
	listing->unsafe = node->unsafe;
	listing_add_keys(arena, listing);
}

bool listing_gather(struct archive_cursor *cursor, const struct pack *pack, struct listing *listing,
                    struct report *report)
{
	*listing = (struct listing){ .pack = pack, .folder = pack->site.path };
	if (!pack->site.archived)
		return gather_folder(listing, report);
	pack_error error;
	if (!archive_cursor_seek(cursor, listing, &error))
		return report_fail(report, error.code, "cannot list %s: %s", pack->site.path,
		                   error.message);
	gather_archived(report->arena, listing->archive.index, listing->archive.node, listing);
	return true;
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct listed_file *)a)->key, ((const struct listed_file *)b)->key);
}

void listing_sort(struct listing *listing)
{
	LIST_SORT(&listing->files, compare_files);
}

bool listing_open_with(struct archive_cursor *cursor, const struct pack *pack,
                       struct listing *listing, struct report *report)
{
	const bool ok = listing_gather(cursor, pack, listing, report);
	listing_sort(listing);
	return ok;
}

bool listing_open(const struct pack *pack, struct listing *listing, struct report *report)
{
	return listing_open_with(pack->site.archived ? archive_cursor_create(report->arena) : NULL,
	                         pack, listing, report);
}

/* Plain folders may be named otherwise in `other`, but packs keep their names and their order. */
static const struct archive_node *same_node(const struct archive_index *index,
                                            const struct archive_node *node,
                                            const struct archive_index *other)
{
	size_t earlier = 0;
	for (const struct archive_node *each = index->nodes.at; each < node; each++)
		earlier += strcmp(path_name(each->path), path_name(node->path)) == 0;
	LIST_EACH (each, &other->nodes)
		if (strcmp(path_name(each->path), path_name(node->path)) == 0 && !earlier--)
			return each;
	return NULL;
}

bool listing_as_cp437(const struct listing *listing, struct listing *old, struct arena *arena)
{
	const struct listed_archive *archive = &listing->archive;
	if (!listing->pack->site.archived || !archive->index->names_guessed)
		return false;
	struct archive_origin origin = archive->index->origin;
	origin.names = NAMES_AS_CP437;
	struct archive_budget budget = archive_budget_for(origin.source.size);
	struct archive_index *index = NEW(arena, struct archive_index);
	pack_error error;
	const struct archive_node *node = archive_index_read(arena, &origin, &budget, index, &error)
	                                          ? same_node(archive->index, archive->node, index)
	                                          : NULL;
	if (!node)
		return false;
	*old = (struct listing){ .pack = listing->pack, .archive = *archive };
	gather_archived(arena, index, node, old);
	listing_sort(old);
	return true;
}

const struct listed_file *listing_find(const struct listing *listing, const char *key)
{
	const struct listed_file wanted = { .key = key };
	return listing->files.count ? bsearch(&wanted, listing->files.at, listing->files.count,
	                                      sizeof wanted, compare_files)
	                            : NULL;
}

const struct listed_file *listing_first_under(const struct listing *listing, const char *key,
                                              size_t length)
{
	size_t low = 0, high = listing->files.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strncmp(listing->files.at[middle].key, key, length) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < listing->files.count && strncmp(listing->files.at[low].key, key, length) == 0
	               ? &listing->files.at[low]
	               : NULL;
}

void listing_preload(struct listing *listing, struct arena *arena)
{
	struct listed_archive *archive = &listing->archive;
	const uint64_t size = archive->source.size;
	if (!listing->pack->site.archived || archive->source.memory || size > READ_BLOCK)
		return;
	unsigned char *bytes = arena_alloc(arena, 1, (size_t)size);
	/* After a failure, the reads that follow meet it again and report it. */
	if (zip_source_read(&archive->source, bytes, (size_t)size, 0, NULL) &&
	    identity_check(archive->fd, &archive->identity, NULL)) {
		archive->source = (struct zip_source){ .fd = -1, .memory = bytes, .size = size };
		archive->fd = -1;
	}
}

static void close_reader(void *reader)
{
	file_reader_close(reader);
}

static bool open_reader(struct arena *arena, const struct listing *listing,
                        const struct listed_file *file, struct file_reader *reader,
                        pack_error *error)
{
	if (listing->pack->site.archived) {
		const struct listed_archive *archive = &listing->archive;
		return file_reader_open_entry(reader, archive->fd, &archive->identity,
		                              &archive->source, &file->zip, NULL, error);
	}
	const char *path =
		arena_path(arena, listing->folder, file->disk_path ? file->disk_path : file->path);
	return file_reader_open(reader, path, &file->identity, error);
}

bool listing_read(const struct listing *listing, const struct listed_file *file,
                  bool (*sink)(void *context, const void *bytes, size_t size), void *context,
                  struct report *report)
{
	/* The sink may escape, and a pack may have a million files: neither must leave memory. */
	struct arena *arena = arena_child(report->arena);
	struct file_reader *reader = NEW(arena, struct file_reader);
	arena_defer(arena, close_reader, reader);
	const size_t room = file->size < READ_BLOCK ? (size_t)file->size : READ_BLOCK;
	char *block = NEW_ARRAY(arena, char, room);
	pack_error error;
	bool readable = open_reader(arena, listing, file, reader, &error), taken = true;
	for (uint64_t at = 0; readable && taken && at < file->size; at += room) {
		const size_t size = file->size - at < room ? (size_t)(file->size - at) : room;
		readable = file_reader_read(reader, block, size, at, &error);
		taken = readable && sink(context, block, size);
	}
	arena_free(arena);
	if (!readable)
		return report_fail(report, error.code, "cannot read %s in %s: %s", file->path,
		                   listing->pack->site.path, error.message);
	return taken;
}
