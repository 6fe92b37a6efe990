#include "cli/clashes/compare.h"

#include "libpack/view/sequential.h"

#include <string.h>

enum { BLOCK_SIZE = 32 << 10 };

struct clash_file clash_file(const struct clashes *clashes, const char *name, const char *id)
{
	if (!clash_is_file(name))
		return (struct clash_file){ 0 };
	text_clear(clashes->path);
	text_add(clashes->path, "/packs/");
	text_add(clashes->path, id);
	text_add(clashes->path, "/");
	text_add(clashes->path, name);
	pack_status status;
	if (!pack_stat(clashes->view, clashes->path->data, &status, NULL))
		return (struct clash_file){ 0 };
	return (struct clash_file){ status.entry, status.is_executable };
}

static bool is_archived(const pack_view *view, const pack_entry *entry)
{
	pack_error error;
	char *path = pack_entry_real_path(view, entry, &error);
	const bool archived = !path && error.code == PACK_ERROR_REFUSED;
	pack_free(path);
	return archived;
}

/* In a ZIP, a revision goes by the size, the checksum and whether the file is executable. */
static bool checksums_differ(const pack_view *view, struct clash_file a, struct clash_file b)
{
	return a.is_executable == b.is_executable &&
	       pack_entry_revision(view, a.entry) != pack_entry_revision(view, b.entry) &&
	       is_archived(view, a.entry) && is_archived(view, b.entry);
}

static bool have_same_bytes(const pack_view *view, const pack_entry *a, const pack_entry *b)
{
	pack_stream *streams[] = { stream_open_sequential(view, a, NULL),
		                   stream_open_sequential(view, b, NULL) };
	char blocks[2][BLOCK_SIZE];
	bool same = streams[0] && streams[1];
	for (int64_t got = BLOCK_SIZE; same && got == BLOCK_SIZE;) {
		got = pack_stream_read(streams[0], blocks[0], BLOCK_SIZE, NULL);
		same = got >= 0 &&
		       pack_stream_read(streams[1], blocks[1], BLOCK_SIZE, NULL) == got &&
		       memcmp(blocks[0], blocks[1], (size_t)got) == 0;
	}
	pack_stream_close(streams[0]);
	pack_stream_close(streams[1]);
	return same;
}

bool files_are_identical(const pack_view *view, struct clash_file a, struct clash_file b)
{
	return a.entry && b.entry &&
	       pack_entry_size(view, a.entry) == pack_entry_size(view, b.entry) &&
	       !checksums_differ(view, a, b) && have_same_bytes(view, a.entry, b.entry);
}
