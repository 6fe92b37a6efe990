#include "cli/clashes/clashes.h"

#include "cli/print/fields.h"
#include "cli/support/json.h"
#include "libpack/common/glob.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>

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
