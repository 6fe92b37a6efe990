#include "cli/commands/clashes.h"

#include "cli/print/fields.h"
#include "cli/support/json.h"
#include "libpack/common/glob.h"
#include "libpack/common/unicode.h"
#include "libpack/view/sequential.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 << 10 };

static int compare_ids(const void *a, const void *b)
{
	return strcmp(((const struct loaded_pack *)a)->id, ((const struct loaded_pack *)b)->id);
}

static struct globs globs_of(const cJSON *texts)
{
	struct globs globs = { .at = keep_array((size_t)cJSON_GetArraySize(texts),
		                                sizeof *globs.at) };
	const cJSON *text;
	cJSON_ArrayForEach (text, texts)
		globs.at[globs.count++] = field_text(text);
	return globs;
}

/* A packd 0.1 that is still running has none. */
static void read_rules(struct clashes *clashes, pack_client *client)
{
	const cJSON *rules = session_call_optional(client, "clash_rules", NULL), *each;
	clashes->ignore = globs_of(member(rules, "ignore"));
	cJSON_ArrayForEach (each, member(rules, "packs")) {
		struct loaded_pack *pack = clashes_pack(clashes, member_text(each, "id"));
		if (pack)
			pack->shared = globs_of(member(each, "shared"));
	}
}

struct clashes clashes_open(pack_client *client)
{
	struct clashes clashes = { .view = session_view(client), .path = text_create() };
	while (pack_loaded(clashes.view, clashes.pack_count))
		clashes.pack_count++;
	clashes.packs = keep_array(clashes.pack_count, sizeof *clashes.packs);
	for (size_t i = 0; i < clashes.pack_count; i++)
		clashes.packs[i] =
			(struct loaded_pack){ .id = pack_loaded(clashes.view, i), .place = i };
	qsort(clashes.packs, clashes.pack_count, sizeof *clashes.packs, compare_ids);
	read_rules(&clashes, client);
	return clashes;
}

struct loaded_pack *clashes_pack(const struct clashes *clashes, const char *id)
{
	return bsearch(&(struct loaded_pack){ .id = id }, clashes->packs, clashes->pack_count,
	               sizeof *clashes->packs, compare_ids);
}

bool clash_is_file(const char *name)
{
	return !starts_with(name, "/packs/");
}

const char *clash_name(const char *name)
{
	return clash_is_file(name) ? name : name + strlen("/packs/");
}

static bool is_covered(const struct globs *globs, const char *name)
{
	struct buffer folded = { 0 };
	fold_add(&folded, name, strlen(name));
	char *key = check_alloc(buffer_take(&folded));
	const bool covered = globs_cover(globs->at, globs->count, key);
	free(key);
	return covered;
}

bool clash_is_ignored(const struct clashes *clashes, const char *name)
{
	return clashes->ignore.count && is_covered(&clashes->ignore, clash_name(name));
}

bool clash_is_harmless(const struct loaded_pack *pack, const char *name)
{
	return pack->shared.count && clash_is_file(name) && !is_covered(&pack->shared, name);
}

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
