#include "cli/commands/commands.h"

#include <stdlib.h>
#include <string.h>

struct standing {
	const char *id;
	bool loses, wins; /* a file */
};

struct survey {
	const pack_view *view;
	const char *only; /* an id, or NULL */
	struct table *table;
	struct standing *packs; /* by id */
	size_t count;
};

static int compare_standings(const void *a, const void *b)
{
	return strcmp(((const struct standing *)a)->id, ((const struct standing *)b)->id);
}

static struct standing *standing_of(const struct survey *survey, const char *id)
{
	return bsearch(&(struct standing){ .id = id }, survey->packs, survey->count,
	               sizeof *survey->packs, compare_standings);
}

static void list_loaded(struct survey *survey)
{
	while (pack_loaded(survey->view, survey->count))
		survey->count++;
	survey->packs = keep_array(survey->count, sizeof *survey->packs);
	for (size_t i = 0; i < survey->count; i++)
		survey->packs[i].id = pack_loaded(survey->view, i);
	qsort(survey->packs, survey->count, sizeof *survey->packs, compare_standings);
}

static bool add_override(void *context, const char *name, const char *const *ids, size_t count)
{
	const struct survey *survey = context;
	bool wanted = !survey->only;
	for (size_t i = 0; i < count; i++)
		wanted = wanted || strcmp(ids[i], survey->only) == 0;
	if (!wanted)
		return true;
	cJSON *row = need(cJSON_CreateObject());
	const bool is_file = !starts_with(name, "/packs/");
	put_text(row, "name", is_file ? name : name + strlen("/packs/"));
	put_text(row, "kind", is_file ? "file" : "name");
	put_text(row, "winner", ids[count - 1]);
	for (size_t i = 0; i + 1 < count; i++) {
		put_text(member_array(row, "hidden"), NULL, ids[i]);
		if (is_file)
			standing_of(survey, ids[i])->loses = true;
	}
	const bool more = table_add(survey->table, row);
	cJSON_Delete(row);
	return more;
}

static bool note_winner(void *context, const pack_entry *entry)
{
	const struct survey *survey = context;
	standing_of(survey, pack_entry_id(survey->view, entry))->wins = true;
	return true;
}

/* NULL if no pack is wholly hidden. */
static const cJSON *hidden_pack_notices(const struct survey *survey)
{
	cJSON *notices = keep_json(cJSON_CreateArray());
	for (const struct standing *pack = survey->packs; pack < survey->packs + survey->count;
	     pack++) {
		if (pack->loses && !pack->wins)
			put_text(notices, NULL,
			         keep_printf("%s is wholly hidden: later packs override all of its "
			                     "files\n"
			                     "  try: packctl move %s --last",
			                     pack->id, pack->id));
	}
	return notices->child ? notices : NULL;
}

int run_overrides(const struct invocation *call)
{
	struct survey survey = { .view = session_view(session_open(call)) };
	const char *name = first_operand(call);
	if (name && !(survey.only = pack_provider(survey.view, name)))
		fail(PACK_ERROR_NOT_FOUND, "%s is not loaded\n  try: packctl order", name);
	list_loaded(&survey);
	survey.table = table_open(&call->command->layout);
	pack_error error;
	if (!pack_overrides(survey.view, add_override, &survey, &error) ||
	    !pack_find(survey.view, "*", PACK_WINNERS, note_winner, &survey, &error))
		table_fail(survey.table, &error);
	table_close(survey.table, hidden_pack_notices(&survey));
	return STATUS_DONE;
}
