#include "cli/clashes/mod_list.h"

#include "cli/clashes/clashes.h"
#include "cli/support/json.h"

#include <string.h>

static const struct table_layout layout = {
	.columns = { { "#", COLUMN_NUMBER },
	             { "id", COLUMN_SHORT },
	             { "version", 0 },
	             { "why", 0 },
	             { "state", COLUMN_STATE | COLUMN_INSTEAD },
	             { "wins", COLUMN_NUMBER },
	             { "loses", COLUMN_NUMBER } },
	.headed = true,
};

/* Identical files count, since only reading them would tell. */
static bool count_clash(void *context, const char *name, const char *const *ids, size_t count)
{
	const struct clashes *clashes = context;
	if (!clash_is_file(name) || clash_is_ignored(clashes, name))
		return true;
	bool hides_any = false;
	for (size_t i = 0; i + 1 < count; i++) {
		struct loaded_pack *pack = clashes_pack(clashes, ids[i]);
		const bool is_hidden = !clash_is_harmless(pack, name);
		pack->loses += is_hidden;
		hides_any |= is_hidden;
	}
	clashes_pack(clashes, ids[count - 1])->wins += hides_any;
	return true;
}

static const char *why_text(const cJSON *pack)
{
	if (!cJSON_IsTrue(member(pack, "wanted")))
		return "dependency";
	return cJSON_IsTrue(member(pack, "held")) ? "held" : "wanted";
}

void print_mod_list(pack_client *client, const cJSON *members, bool counts_files)
{
	struct clashes clashes = counts_files ? clashes_open(client) : (struct clashes){ 0 };
	pack_error error;
	const bool is_whole =
		!counts_files || pack_overrides(clashes.view, count_clash, &clashes, &error);
	struct table *table = table_open(&layout);
	uint64_t place = 0;
	const cJSON *pack;
	cJSON_ArrayForEach (pack, members) {
		const char *id = member_text(pack, "id"), *state = member_text(pack, "state");
		const struct loaded_pack *loaded = counts_files ? clashes_pack(&clashes, id) : NULL;
		cJSON *row = check_alloc(cJSON_CreateObject());
		put_count(row, "#", ++place);
		put_text(row, "id", id);
		put_text(row, "version", member_text(pack, "version"));
		put_text(row, "why", why_text(pack));
		if (strcmp(state, "loaded") != 0) {
			put_text(row, "state", state);
		} else if (loaded) {
			put_count(row, "wins", loaded->wins);
			put_count(row, "loses", loaded->loses);
		}
		table_take(table, row);
	}
	table_close(table, NULL);
	if (!is_whole)
		notice("some files are not counted: %s", error.message);
}
