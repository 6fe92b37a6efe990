#include "cli/core/short_ids.h"

#include "cli/core/params.h"
#include "cli/core/session.h"
#include "cli/print/fields.h"
#include "cli/support/json.h"
#include "libpack/common/unicode.h"

#include <string.h>

enum { MOST_CANDIDATES = 16 };

/* Which packs an argument is about. */
enum scope { ANY_PACK, LOADED, DISABLED, TRASHED, SCOPES };

/* The part of an argument that names a pack. */
struct id_place {
	const char **argument;
	size_t start, length;
};

struct id_places {
	struct id_place *at;
	size_t count;
};

/* Its length is 0 if the argument has none. */
static struct id_place place_in(const char **argument, enum value_type type)
{
	const char *word = *argument;
	struct id_place place = { .argument = argument };
	if (!utf8_is_valid(word, strlen(word)))
		return place;
	if (type == VALUE_ENTRY && ascii_same(word, "/packs/", strlen("/packs/")))
		place.start = strlen("/packs/");
	if (place.start || type == VALUE_LINK)
		place.length = strcspn(word + place.start, "/");
	else if (type == VALUE_PACK || type == VALUE_LOADED || type == VALUE_DISABLED ||
	         type == VALUE_TRASHED || type == VALUE_NAME ||
	         (type == VALUE_TARGET && !looks_like_path(word)))
		place.length = strlen(word);
	return place;
}

static enum scope scope_of(enum value_type type)
{
	if (type == VALUE_LOADED || type == VALUE_LINK || type == VALUE_ENTRY)
		return LOADED;
	return type == VALUE_DISABLED ? DISABLED : type == VALUE_TRASHED ? TRASHED : ANY_PACK;
}

static void add_place(struct id_places *places, const char **argument, enum value_type type,
                      enum scope scope)
{
	const struct id_place place = place_in(argument, type);
	if (place.length && scope == scope_of(type))
		places->at[places->count++] = place;
}

static struct id_places places_of(const struct invocation *call, enum scope scope)
{
	struct id_places places = { .at = keep_array(call->operand_count + call->flag_count,
		                                     sizeof *places.at) };
	for (size_t i = 0; i < call->operand_count; i++)
		add_place(&places, &call->operands[i], command_operand(call->command, i)->type,
		          scope);
	for (size_t i = 0; i < call->flag_count; i++)
		add_place(&places, &call->flags[i].value, call->flags[i].flag->value.type, scope);
	return places;
}

static bool is_end_of(const char *end, const char *id)
{
	const size_t length = strlen(id), end_length = strlen(end);
	return length >= end_length && ascii_same(id + length - end_length, end, end_length) &&
	       (length == end_length || id[length - end_length - 1] == '.');
}

/* The fewest last parts that tell the first of `ids` from the others. */
static const char *example_among(const cJSON *ids)
{
	const char *id = field_text(ids->child), *end = id + strlen(id);
	for (const cJSON *other = cJSON_GetArrayItem(ids, 1); other; other = other->next)
		while (end > id && (end[-1] != '.' || is_end_of(end, other->valuestring)))
			end--;
	return end;
}

/* The status is 3 (refused) for a command that changes something, else 1. */
_Noreturn static void fail_for_ambiguity(const struct command *command, const char *word,
                                         const cJSON *ids)
{
	struct text *list = text_create();
	const int count = cJSON_GetArraySize(ids);
	const cJSON *id = ids->child;
	for (int i = 0; id && i < MOST_CANDIDATES; i++, id = id->next)
		text_printf(list, "\n  %s", id->valuestring);
	if (id)
		text_printf(list, "\n  and %d more", count - MOST_CANDIDATES);
	const bool changes = command->takes_program || command_find_flag(command, flag_dry_run.name,
	                                                                 strlen(flag_dry_run.name));
	fail(changes ? PACK_ERROR_REFUSED : PACK_ERROR_NOT_FOUND,
	     "%s could mean any of %d packs%s\n  try: more of the id, as in %s", word, count,
	     list->data, example_among(ids));
}

static void report_expansions(const struct command *command, const cJSON *words)
{
	const cJSON *each;
	cJSON_ArrayForEach (each, words)
		if (cJSON_GetArraySize(member(each, "ids")) > 1)
			fail_for_ambiguity(command, member_text(each, "word"), member(each, "ids"));
	cJSON_ArrayForEach (each, words) {
		const cJSON *first = words->child;
		while (!cJSON_Compare(first, each, true))
			first = first->next;
		if (first == each)
			notice("%s stands for %s", member_text(each, "word"),
			       field_text(cJSON_GetArrayItem(member(each, "ids"), 0)));
	}
}

static cJSON *params_for(pack_client *client, enum scope scope)
{
	cJSON *params = keep_object();
	if (scope == LOADED || scope == DISABLED)
		put_true(params, scope == LOADED ? "loaded" : "disabled");
	if (scope == TRASHED) {
		const cJSON *trash = session_call_optional(client, "restore", NULL), *pack;
		cJSON *among = member_array(params, "among");
		cJSON_ArrayForEach (pack, member(trash, "packs"))
			put_text(among, NULL, member_text(pack, "id"));
	}
	return params;
}

/* If packd cannot be reached, or is too old, the words stay for the command to deal with. */
static void expand(const struct invocation *call, enum scope scope)
{
	const struct id_places places = places_of(call, scope);
	pack_client *client = places.count ? session_open_early(call) : NULL;
	if (!client)
		return;
	cJSON *params = params_for(client, scope);
	for (const struct id_place *place = places.at; place < places.at + places.count; place++)
		put_text(member_array(params, "specs"), NULL,
		         keep_printf("%.*s", (int)place->length, *place->argument + place->start));
	const cJSON *result = session_call_optional(client, "expand", params);
	report_expansions(call->command, member(result, "words"));
	const struct id_place *place = places.at;
	const cJSON *spec;
	cJSON_ArrayForEach (spec, member(result, "specs")) {
		if (place == places.at + places.count)
			break;
		const char *word = *place->argument;
		*place->argument =
			keep_printf("%.*s%s%s", (int)place->start, word, field_text(spec),
		                    word + place->start + place->length);
		place++;
	}
}

void short_ids_expand(const struct invocation *call)
{
	const enum short_ids when = call->command->short_ids;
	if (when == SHORT_IDS_ALWAYS ||
	    (when == SHORT_IDS_ON_TERMINAL && output_form() == FORM_TERMINAL)) {
		for (enum scope scope = 0; scope < SCOPES; scope++)
			expand(call, scope);
	}
}
