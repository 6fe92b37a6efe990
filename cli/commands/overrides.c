#include "cli/clashes/compare.h"
#include "cli/clashes/summary.h"
#include "cli/commands/commands.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_NOTICES = 2 }; /* on a terminal */

static const struct flag flag_files = {
	.name = "--files",
	.help = "list each file and name on a terminal too, and leave none out",
};

struct override_listing {
	pack_client *client;
	struct clashes clashes;
	const char *only; /* the id to filter by, or NULL */
	struct table *table;
};

static bool add_row(const struct override_listing *listing, const char *name, const char *winner,
                    const char *const *hidden, size_t count, const char *note)
{
	cJSON *row = check_alloc(cJSON_CreateObject());
	put_text(row, "name", clash_name(name));
	put_text(row, "kind", clash_is_file(name) ? "file" : "name");
	put_text(row, "winner", winner);
	for (size_t i = 0; i < count; i++) {
		put_text(member_array(row, "hidden"), NULL, hidden[i]);
		clashes_pack(&listing->clashes, hidden[i])->loses += clash_is_file(name) && !note;
	}
	if (note)
		put_text(row, "note", note);
	return table_take(listing->table, row);
}

static bool is_wanted(const struct override_listing *listing, const char *id)
{
	return !listing->only || strcmp(id, listing->only) == 0;
}

static bool add_override(void *context, const char *name, const char *const *ids, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_wanted(context, ids[i]))
			return add_row(context, name, ids[count - 1], ids, count - 1, NULL);
	return true;
}

/* Why the summary leaves it out, or NULL. */
static const char *note_for(const struct clashes *clashes, const char *name, const char *winner,
                            const char *hidden)
{
	if (clash_is_ignored(clashes, name))
		return "ignored";
	if (clash_is_harmless(clashes_pack(clashes, hidden), name))
		return "own";
	return files_are_identical(clashes->view, clash_file(clashes, name, winner),
	                           clash_file(clashes, name, hidden))
	               ? "same"
	               : NULL;
}

/* A row for each hidden pack, so that each fits a line. */
static bool add_for_terminal(void *context, const char *name, const char *const *ids, size_t count)
{
	const struct override_listing *listing = context;
	const char *winner = ids[count - 1];
	for (size_t i = 0; i + 1 < count; i++)
		if (is_wanted(listing, winner) || is_wanted(listing, ids[i]))
			add_row(listing, name, winner, ids + i, 1,
			        note_for(&listing->clashes, name, winner, ids[i]));
	return true;
}

static bool note_winner(void *context, const pack_entry *entry)
{
	const struct clashes *clashes = context;
	clashes_pack(clashes, pack_entry_id(clashes->view, entry))->is_visible = true;
	return true;
}

static bool note_provider(void *context, const char *name, const pack_entry *entry)
{
	(void)entry;
	const struct clashes *clashes = context;
	const char *id = pack_provider(clashes->view, name);
	if (id && strcasecmp(id, name) != 0)
		clashes_pack(clashes, id)->is_visible = true;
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

static bool can_move_last(pack_client *client, const char *id)
{
	cJSON *params = object_with_text("id", id);
	put_true(params, "last");
	put_true(params, "dry_run");
	return session_call_optional(client, "move", params);
}

static bool is_wholly_hidden(const pack_view *view, const struct loaded_pack *pack)
{
	return pack->loses && !pack->is_visible && !pack->shared.count &&
	       !brings_code(view, pack->id);
}

/* NULL if no pack is wholly hidden. */
static const cJSON *hidden_pack_notices(const struct override_listing *listing)
{
	const struct clashes *clashes = &listing->clashes;
	const size_t most = output_form() == FORM_TERMINAL ? MOST_NOTICES : SIZE_MAX;
	cJSON *result = keep_object();
	size_t count = 0;
	for (size_t i = 0; i < clashes->pack_count; i++) {
		const char *id = clashes->packs[i].id;
		if (!is_wholly_hidden(clashes->view, &clashes->packs[i]) || ++count > most)
			continue;
		put_notice(result, "%s is wholly hidden: later packs override all of its files%s",
		           id,
		           can_move_last(listing->client, id)
		                   ? keep_printf("\n  try: packctl move %s --last",
		                                 keep_shell_word(id))
		                   : "");
	}
	if (count > most)
		put_notice(result, "%zu packs in all are wholly hidden; --json names each", count);
	return member(result, "notices");
}

static bool find_visible(struct clashes *clashes, pack_error *error)
{
	return pack_find(clashes->view, "*", PACK_WINNERS, note_winner, clashes, error) &&
	       pack_list(clashes->view, "/packs", note_provider, clashes, error);
}

static int run_overrides(const struct invocation *call)
{
	struct override_listing listing = { .client = session_open(call) };
	listing.clashes = clashes_open(listing.client);
	const pack_view *view = listing.clashes.view;
	const char *name = first_operand(call);
	if (name && !(listing.only = pack_provider(view, name)))
		fail(PACK_ERROR_NOT_FOUND, "%s is not loaded\n  try: packctl order", name);
	const bool on_terminal = output_form() == FORM_TERMINAL;
	pack_error error;
	if (on_terminal && !flag_value(call, &flag_files)) {
		print_clash_summary(&listing.clashes, listing.only);
		if (!find_visible(&listing.clashes, &error))
			fail_with(&error);
		print_notices(hidden_pack_notices(&listing));
		return STATUS_DONE;
	}
	listing.table = table_open(&call->command->layout);
	for (size_t i = 0; i < listing.clashes.pack_count; i++)
		table_know_id(listing.table, listing.clashes.packs[i].id);
	if (!pack_overrides(view, on_terminal ? add_for_terminal : add_override, &listing,
	                    &error) ||
	    !find_visible(&listing.clashes, &error))
		table_fail(listing.table, &error);
	table_close(listing.table, hidden_pack_notices(&listing));
	return STATUS_DONE;
}

const struct command overrides_command = {
	.name = "overrides",
	.group = GROUP_EXPLAIN,
	.summary = "show which packs hide files, aliases and assets of others",
	.details =
		"With an ID, only what this pack wins or loses. A terminal gets a summary, "
		"without identical files and those that packd.conf says to ignore. It also notes "
		"packs whose files are all hidden.",
	.examples = { "overrides", "overrides org.example.softflares --files" },
	.mistaken_for = "conflicts",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "ID", .type = VALUE_LOADED, .optional = true } },
	.flags = { { &flag_files, NULL } },
	.layout = { .rows = "overrides",
	            .columns = { { "name", COLUMN_SHORT_LAST },
	                         { "winner", COLUMN_SHORT },
	                         { "hidden", COLUMN_JOINED | COLUMN_SHORT },
	                         { "note", COLUMN_TERMINAL } },
	            .headed = true,
	            .empty = "nothing is overridden" },
	.run = run_overrides,
};
