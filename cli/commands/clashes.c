#include "cli/commands/clashes.h"

#include "cli/print/fields.h"
#include "cli/support/json.h"
#include "libpack/common/glob.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 << 10 };

static int compare_ids(const void *a, const void *b)
{
	return strcmp(((const struct loaded_pack *)a)->id, ((const struct loaded_pack *)b)->id);
}

static void read_ignore(struct clashes *clashes, pack_client *client)
{
	const cJSON *globs = member(session_call_optional(client, "settings", NULL), "ignore"),
		    *glob;
	clashes->ignore = keep_array((size_t)cJSON_GetArraySize(globs), sizeof *clashes->ignore);
	cJSON_ArrayForEach (glob, globs)
		clashes->ignore[clashes->ignore_count++] = field_text(glob);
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
	if (output_form() == FORM_TERMINAL)
		read_ignore(&clashes, client);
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

bool clash_is_ignored(const struct clashes *clashes, const char *name)
{
	if (!clashes->ignore_count)
		return false;
	struct buffer folded = { 0 };
	fold_add(&folded, clash_name(name), strlen(clash_name(name)));
	char *key = check_alloc(buffer_take(&folded));
	const bool is_ignored = globs_cover(clashes->ignore, clashes->ignore_count, key);
	free(key);
	return is_ignored;
}

const pack_entry *clash_file(const struct clashes *clashes, const char *name, const char *id)
{
	if (!clash_is_file(name))
		return NULL;
	text_clear(clashes->path);
	text_add(clashes->path, "/packs/");
	text_add(clashes->path, id);
	text_add(clashes->path, "/");
	text_add(clashes->path, name);
	return pack_lookup(clashes->view, clashes->path->data);
}

bool files_are_identical(const pack_view *view, const pack_entry *a, const pack_entry *b)
{
	if (!a || !b || pack_entry_size(view, a) != pack_entry_size(view, b))
		return false;
	pack_stream *streams[] = { pack_stream_open(view, a, NULL),
		                   pack_stream_open(view, b, NULL) };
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
