/* Any bytes as a ZIP pack: scanned, listed, and read whole, as a stream and in parts. */
#include "daemon/index/archive/archive.h"
#include "daemon/index/archive/listing.h"
#include "daemon/publish/view/build.h"
#include "libpack/common/unicode.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

enum { MOST_PACKS = 50, LARGEST_FILE = 1 << 20 };

static bool collect(void *buffer, const void *bytes, size_t size)
{
	buffer_add(buffer, bytes, size);
	return true;
}

/* Back to front, so that each part needs a restart point or the window. */
static void check_parts(const struct zip_source *source, const struct zip_entry *entry,
                        const char *whole)
{
	char part[100];
	struct zip_stream *stream = zip_stream_open(source, entry, NULL);
	REQUIRE(stream != NULL);
	const struct zip_source inflated = zip_stream_as_source(stream);
	for (uint64_t left = entry->size; left; left = left * 2 / 3) {
		const size_t size = left < sizeof part ? (size_t)left : sizeof part;
		REQUIRE(zip_source_read(&inflated, part, size, left - size, NULL) &&
		        !memcmp(part, whole + left - size, size));
	}
	zip_stream_close(stream);
}

static void check_file(const struct listing *listing, const struct listed_file *file,
                       struct report *report)
{
	const char *bounded = arena_printf(report->arena, "/%s/", file->path);
	REQUIRE(!strstr(bounded, "/.") && !strstr(bounded, "//") && !strchr(bounded, '\\'));
	REQUIRE(utf8_is_valid(bounded, strlen(bounded)) &&
	        listing_find(listing, file->key) == file);
	if (file->size > LARGEST_FILE)
		return;
	struct buffer streamed = { 0 };
	const bool ok = listing_read(listing, file, collect, &streamed, report);
	void *whole = zip_read(&listing->archive.source, &file->zip, NULL);
	/* libdeflate forgives a few flaws that zlib does not, so only the bytes have to agree. */
	if (ok && whole && file->size)
		REQUIRE(streamed.length == file->size && !memcmp(whole, streamed.data, file->size));
	if (ok && file->size)
		check_parts(&listing->archive.source, &file->zip, streamed.data);
	free(whole);
	buffer_free(&streamed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct report report = { .arena = &arena };
	const struct os_memory_file *file = image_create(&arena, "zip");
	const int fd = file ? file->fd : -1;
	REQUIRE(fd >= 0 && write_all(fd, data, size));
	const char *path = arena_printf(&arena, "/proc/self/fd/%d", fd);
	const struct pack_site site = {
		.path = path, .disk_length = strlen(path), .name = "t.a.pack", .archived = true
	};
	pack_array packs = { 0 };
	archive_read_packs(&arena, &site, fd, size, false, NULL, &packs);
	REQUIRE(packs.count > 0);
	struct archive_cursor *cursor = archive_cursor_create(&arena);
	for (size_t i = 0; i < packs.count && i < MOST_PACKS; i++) {
		struct listing listing;
		REQUIRE(listing_open_with(cursor, packs.at[i], &listing, &report) ||
		        packs.at[i]->invalid);
		LIST_EACH (file, &listing.files)
			check_file(&listing, file, &report);
		struct listing old;
		if (listing.files.count && listing_as_cp437(&listing, &old, &arena))
			LIST_EACH (file, &old.files)
				check_file(&old, file, &report);
		part_create(&arena, &listing, 0, NULL);
	}
	arena_free(&arena);
	return 0;
}
