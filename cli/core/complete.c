#include "cli/core/complete.h"

#include "cli/core/session.h"
#include "cli/support/json.h"

#include <stdlib.h>
#include <string.h>

struct completion {
	struct invocation call;
	const char *typed;  /* the word so far, without `lead` */
	const char *lead;   /* "--with=", if the word starts so */
	const char *folder; /* of the entries being offered */
	bool offered;
};

static void add_candidate(struct completion *completion, const char *word, const char *description)
{
	if (strcmp(escaped(word), word) != 0)
		return;
	text_add(out, completion->lead);
	text_add(out, word);
	text_add(out, *description ? "\t" : "");
	text_add_escaped(out, description, ESCAPE_CONTROLS);
	text_add(out, "\n");
	completion->offered = true;
}

static void offer(struct completion *completion, const char *word, const char *description)
{
	if (starts_with(word, completion->typed))
		add_candidate(completion, word, description);
}

static void offer_commands(struct completion *completion)
{
	for (const struct command *const *command = completion->call.commands; *command; command++)
		offer(completion, (*command)->name, (*command)->summary);
}

static void offer_flags(struct completion *completion)
{
	const struct command *command = completion->call.command;
	const struct flag *flag;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		offer(completion, flag->name, command_flag_help(command, flag));
		if (flag->letter && strlen(completion->typed) == 2)
			offer(completion, flag->letter, command_flag_help(command, flag));
	}
}

static void offer_choices(struct completion *completion, const char *choices)
{
	char *rest = keep_printf("%s", choices);
	while (rest)
		offer(completion, strsep(&rest, "|"), "");
}

/* The last parts of an id that start with `typed`, or NULL. */
static const char *end_starting_with(const cJSON *pack, const char *typed)
{
	for (const char *dot = member_text(pack, "id"); (dot = strchr(dot, '.'));)
		if (starts_with(++dot, typed))
			return dot;
	return NULL;
}

static void offer_ids(struct completion *completion, const cJSON *packs)
{
	const cJSON *pack;
	cJSON_ArrayForEach (pack, packs)
		offer(completion, member_text(pack, "id"), member_text(pack, "title"));
}

/* "caco" becomes the whole id if only one has such a part. Several are offered by their ends, since
 * a shell replaces what was typed with what all the candidates start with. */
static void offer_short_ids(struct completion *completion, const cJSON *packs)
{
	const cJSON *pack, *last = NULL;
	size_t count = 0;
	cJSON_ArrayForEach (pack, packs) {
		if (end_starting_with(pack, completion->typed)) {
			count += strcmp(member_text(pack, "id"), member_text(last, "id")) != 0;
			last = pack;
		}
	}
	if (count == 1) {
		add_candidate(completion, member_text(last, "id"), member_text(last, "title"));
	} else if (completion->call.command && completion->call.command->short_ids) {
		cJSON_ArrayForEach (pack, packs) {
			const char *end = end_starting_with(pack, completion->typed);
			if (end)
				add_candidate(completion, end, member_text(pack, "id"));
		}
	}
}

/* The array `key` of a method's result, or NULL. `flag` is a param to set, or NULL. */
static cJSON *list_of(pack_client *client, const char *method, const char *flag, const char *key)
{
	return member(session_call_optional(client, method, flag ? object_with_true(flag) : NULL),
	              key);
}

/* The disabled packs, after the loaded ones if those are wanted too. */
static const cJSON *list_members(pack_client *client, bool only_disabled)
{
	cJSON *packs = only_disabled ? NULL : list_of(client, "list", "loaded", "packs");
	if (!packs)
		packs = keep_json(cJSON_CreateArray());
	const cJSON *members = list_of(client, "order", "members", "members");
	const cJSON *each;
	cJSON_ArrayForEach (each, members) {
		if (strcmp(member_text(each, "state"), "disabled") != 0)
			continue;
		cJSON *pack = put(packs, NULL, cJSON_CreateObject());
		put_text(pack, "id", member_text(each, "id"));
		put_text(pack, "title", "disabled");
	}
	return packs;
}

/* One copy of each. */
static const cJSON *list_packs(pack_client *client)
{
	cJSON *packs = list_of(client, "list", NULL, "packs");
	for (cJSON *pack = packs ? packs->child : NULL; pack; pack = pack->next)
		while (pack->next &&
		       strcmp(member_text(pack->next, "id"), member_text(pack, "id")) == 0)
			cJSON_Delete(cJSON_DetachItemViaPointer(packs, pack->next));
	return packs;
}

static const cJSON *packs_for(pack_client *client, enum value_type type)
{
	if (type == VALUE_LOADED || type == VALUE_DISABLED)
		return list_members(client, type == VALUE_DISABLED);
	if (type == VALUE_TRASHED)
		return list_of(client, "restore", NULL, "packs");
	return type == VALUE_LINK ? NULL : list_packs(client);
}

static void offer_names(struct completion *completion, pack_client *client, enum value_type type)
{
	const cJSON *links = list_of(client, "links", type == VALUE_LINK ? NULL : "all", "links");
	const cJSON *link;
	cJSON_ArrayForEach (link, links) {
		const char *kind = member_text(link, "kind");
		if (type == VALUE_LINK || strcmp(kind, "alias") == 0 ||
		    (type == VALUE_NAME && strcmp(kind, "asset") == 0))
			offer(completion, member_text(link, "name"),
			      strcmp(kind, "id") == 0 ? "" : member_text(link, "id"));
	}
}

static bool offer_entry(void *context, const char *name, const pack_entry *entry)
{
	struct completion *completion = context;
	offer(completion, keep_printf("%s%s%s", completion->folder, name, entry ? "" : "/"), "");
	return true;
}

static void offer_from_view(struct completion *completion, pack_client *client,
                            enum value_type type)
{
	const char *typed = completion->typed, *slash = strrchr(typed, '/');
	completion->folder = keep_printf("%.*s", slash ? (int)(slash + 1 - typed) : 0, typed);
	pack_view *view = pack_view_acquire(client, NULL);
	if (view && type == VALUE_MODULE)
		pack_modules(view, NULL, offer_entry, completion, NULL);
	else if (slash == typed)
		offer(completion, "/packs/", "");
	else if (view)
		pack_list(view, completion->folder, offer_entry, completion, NULL);
	pack_view_release(view);
}

static void offer_rows(struct completion *completion, const cJSON *rows, const char *key)
{
	const cJSON *row;
	cJSON_ArrayForEach (row, rows)
		offer(completion, member_text(row, key), "");
}

static void offer_live(struct completion *completion, enum value_type type)
{
	pack_client *client =
		enter_folders(&completion->call) ? NULL : session_try(&completion->call, 0, NULL);
	if (!client)
		return;
	if (type == VALUE_PROFILE) {
		offer_rows(completion, list_of(client, "profile_list", NULL, "profiles"), "name");
		return;
	}
	if (type == VALUE_ENTRY || type == VALUE_MODULE) {
		offer_from_view(completion, client, type);
		return;
	}
	const cJSON *packs = packs_for(client, type);
	offer_ids(completion, packs);
	if (type != VALUE_LOADED && type != VALUE_DISABLED && type != VALUE_TRASHED)
		offer_names(completion, client, type);
	if (!completion->offered)
		offer_short_ids(completion, packs);
}

static void offer_values(struct completion *completion, const struct value *value)
{
	const enum value_type type = value ? value->type : VALUE_NONE;
	const bool is_path = type == VALUE_FILE || type == VALUE_PATH || type == VALUE_TARGET;
	text_add(out, type == VALUE_FOLDER ? "folders\n" : is_path ? "files\n" : "nothing\n");
	switch (type) {
	case VALUE_NONE:
	case VALUE_TEXT:
	case VALUE_COUNT:
	case VALUE_FILE:
	case VALUE_PATH:
	case VALUE_FOLDER:
		break;
	case VALUE_COMMAND:
		offer_commands(completion);
		break;
	case VALUE_CHOICE:
		offer_choices(completion, value->label);
		break;
	default:
		offer_live(completion, type);
	}
}

/* Shells hand over the words before they expand them. */
static void expand_home(char **words, size_t count)
{
	const char *home = getenv("HOME");
	for (size_t i = 0; home && i < count; i++) {
		if (starts_with(words[i], "~/"))
			words[i] = keep_printf("%s%s", home, words[i] + 1);
	}
}

int run_completion(const struct command *const *commands, char **words, size_t count)
{
	static const struct value any_command = { .type = VALUE_COMMAND };
	struct completion completion = { .typed = "", .lead = "" };
	if (count) {
		completion.typed = words[--count];
		words[count] = NULL;
	}
	expand_home(words, count);
	completion.call = arguments_parse(commands, words);
	const struct invocation *call = &completion.call;
	const char *typed = completion.typed, *equals = strchr(typed, '=');
	if (call->program) {
		text_add(out, *call->program ? "files\n" : "programs\n");
	} else if (call->unfinished) {
		offer_values(&completion, &call->unfinished->value);
	} else if (*typed == '-' && !call->flags_ended && equals) {
		completion.lead = keep_printf("%.*s", (int)(equals + 1 - typed), typed);
		completion.typed = equals + 1;
		const struct flag *flag = flag_find(call, typed, (size_t)(equals - typed));
		offer_values(&completion, flag ? &flag->value : NULL);
	} else if (*typed == '-' && !call->flags_ended) {
		text_add(out, "nothing\n");
		offer_flags(&completion);
	} else if (call->command) {
		offer_values(&completion, command_operand(call->command, call->operand_count));
	} else {
		offer_values(&completion, call->name ? NULL : &any_command);
	}
	return STATUS_DONE;
}
