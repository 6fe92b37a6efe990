#include "cli/commands/commands.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct pack_outcome {
	const char *id;
	bool loses; /* a file */
	bool wins;  /* a file, an alias or an asset */
};

struct override_listing {
	pack_client *client;
	const pack_view *view;
	const char *only; /* the id to filter by, or NULL */
	struct table *table;
	struct pack_outcome *packs; /* sorted by id */
	size_t count;
};

static int compare_outcomes(const void *a, const void *b)
{
	return strcmp(((const struct pack_outcome *)a)->id, ((const struct pack_outcome *)b)->id);
}

static struct pack_outcome *outcome_of(const struct override_listing *listing, const char *id)
{
	return bsearch(&(struct pack_outcome){ .id = id }, listing->packs, listing->count,
	               sizeof *listing->packs, compare_outcomes);
}

static void list_loaded(struct override_listing *listing)
{
	while (pack_loaded(listing->view, listing->count))
		listing->count++;
	listing->packs = keep_array(listing->count, sizeof *listing->packs);
	for (size_t i = 0; i < listing->count; i++)
		listing->packs[i].id = pack_loaded(listing->view, i);
	qsort(listing->packs, listing->count, sizeof *listing->packs, compare_outcomes);
}

static bool add_override(void *context, const char *name, const char *const *ids, size_t count)
{
	const struct override_listing *listing = context;
	bool wanted = !listing->only;
	for (size_t i = 0; i < count; i++)
		wanted = wanted || strcmp(ids[i], listing->only) == 0;
	if (!wanted)
		return true;
	cJSON *row = check_alloc(cJSON_CreateObject());
	const bool is_file = !starts_with(name, "/packs/");
	put_text(row, "name", is_file ? name : name + strlen("/packs/"));
	put_text(row, "kind", is_file ? "file" : "name");
	put_text(row, "winner", ids[count - 1]);
	for (size_t i = 0; i + 1 < count; i++) {
		put_text(member_array(row, "hidden"), NULL, ids[i]);
		if (is_file)
			outcome_of(listing, ids[i])->loses = true;
	}
	const bool more = table_add(listing->table, row);
	cJSON_Delete(row);
	return more;
}

static bool note_winner(void *context, const pack_entry *entry)
{
	const struct override_listing *listing = context;
	outcome_of(listing, pack_entry_id(listing->view, entry))->wins = true;
	return true;
}

static bool note_provider(void *context, const char *name, const pack_entry *entry)
{
	(void)entry;
	const struct override_listing *listing = context;
	const char *id = pack_provider(listing->view, name);
	if (id && strcasecmp(id, name) != 0)
		outcome_of(listing, id)->wins = true;
	return true;
}

/* Modules, plugins and scripts are found in their own pack, whatever hides them in the merged tree.
 */
static bool brings_code(const pack_view *view, const char *id)
{
	const char *key;
	for (size_t i = 0; (key = pack_meta_key(view, id, i)); i++) {
		const char *last = strrchr(key, '.'), *value = pack_meta(view, id, key, 0);
		if (strcasecmp(key, "importPath") == 0 || strcasecmp(key, "onLoad") == 0 ||
		    (last && strcmp(last, ".__type__") == 0 && value &&
		     strcmp(value, "plugin") == 0))
			return true;
	}
	return false;
}

/* Luanti runs each mod's init.lua from the mod's own folder. */
static bool is_luanti_mod(pack_client *client, const char *id)
{
	cJSON *params = keep_json(cJSON_CreateObject());
	put_text(params, "spec", id);
	const cJSON *info = session_call_optional(
		client, "info", keep(check_alloc(cJSON_PrintUnformatted(params)), free));
	return info && strcmp(member_text(info, "format"), "luanti") == 0;
}

static bool can_move_last(pack_client *client, const char *id)
{
	cJSON *params = keep_json(cJSON_CreateObject());
	put_text(params, "id", id);
	put(params, "last", cJSON_CreateTrue());
	put(params, "dry_run", cJSON_CreateTrue());
	return session_call_optional(client, "move",
	                             keep(check_alloc(cJSON_PrintUnformatted(params)), free));
}

/* NULL if no pack is wholly hidden. */
static const cJSON *hidden_pack_notices(const struct override_listing *listing)
{
	cJSON *notices = keep_json(cJSON_CreateArray());
	for (const struct pack_outcome *pack = listing->packs;
	     pack < listing->packs + listing->count; pack++) {
		if (!pack->loses || pack->wins || brings_code(listing->view, pack->id) ||
		    is_luanti_mod(listing->client, pack->id))
			continue;
		put_text(notices, NULL,
		         keep_printf("%s is wholly hidden: later packs override all of its files%s",
		                     pack->id,
		                     can_move_last(listing->client, pack->id)
		                             ? keep_printf("\n  try: packctl move %s --last",
		                                           keep_shell_word(pack->id))
		                             : ""));
	}
	return notices->child ? notices : NULL;
}

static int run_overrides(const struct invocation *call)
{
	struct override_listing listing = { .client = session_open(call) };
	listing.view = session_view(listing.client);
	const char *name = first_operand(call);
	if (name && !(listing.only = pack_provider(listing.view, name)))
		fail(PACK_ERROR_NOT_FOUND, "%s is not loaded\n  try: packctl order", name);
	list_loaded(&listing);
	listing.table = table_open(&call->command->layout);
	pack_error error;
	if (!pack_overrides(listing.view, add_override, &listing, &error) ||
	    !pack_find(listing.view, "*", PACK_WINNERS, note_winner, &listing, &error) ||
	    !pack_list(listing.view, "/packs", note_provider, &listing, &error))
		table_fail(listing.table, &error);
	table_close(listing.table, hidden_pack_notices(&listing));
	return STATUS_DONE;
}

const struct command overrides_command = {
	.name = "overrides",
	.group = GROUP_EXPLAIN,
	.summary = "list every file, alias and asset that hides another",
	.details = "With an ID, only those that this pack wins or loses. It also notes packs whose "
		   "files are all hidden.",
	.examples = { "overrides", "overrides org.example.softflares" },
	.mistaken_for = "conflicts",
	.operands = { { .label = "ID", .type = VALUE_LOADED, .optional = true } },
	.layout = { .rows = "overrides",
	            .columns = { { "name", 0 },
	                         { "winner", 0 },
	                         { "hidden", COLUMN_JOINED | COLUMN_WRAPPED } },
	            .headed = true,
	            .empty = "nothing is overridden" },
	.run = run_overrides,
};
