#include "cli/commands/repositories.h"

#include <string.h>

static const struct flag flag_trust = {
	.name = "--trust",
	.value = { .label = "FINGERPRINT", .type = VALUE_TEXT, .param = "trust" },
	.help = "add: the publisher's key, as SHA256:...",
};

static const struct flag flag_packs = {
	.name = "--packs",
	.value = { .label = "GLOB", .type = VALUE_TEXT, .param = "packs", .many = true },
	.help = "add: only these ids, and these only from here; may be repeated",
};

static const struct flag flag_add = {
	.name = "--add",
	.value = { .label = "KEYFILE", .type = VALUE_PATH, .many = true },
	.help = "keys: let this key sign too; its .pub file will do",
};

static const struct flag flag_retire = {
	.name = "--retire",
	.value = { .label = "KEY", .type = VALUE_PATH, .many = true },
	.help = "keys: no longer let this key sign; a file or a fingerprint",
};

static cJSON *init(const struct invocation *call, cJSON *params)
{
	const char *place = call->operands[1], *key = flag_value(call, &flag_sign);
	if (!key)
		fail_for_usage(call->command, "repo init needs --sign KEYFILE");
	publisher_params(call, params, place);
	cJSON *result = session_call(session_open_anywhere(call), "repo_init", params);
	put_notice(result,
	           "give players this fingerprint, for --trust. Add a spare key and keep "
	           "it elsewhere: only a key "
	           "of the repository can replace one that is lost or stolen\n"
	           "  try: ssh-keygen -t ed25519 -f spare && packctl repo keys %s --add "
	           "spare.pub --sign %s",
	           keep_shell_word(place), keep_shell_word(key));
	return result;
}

static cJSON *keys(const struct invocation *call, cJSON *params)
{
	for (const struct given_flag *given = call->flags; given < call->flags + call->flag_count;
	     given++)
		if (given->flag == &flag_add || given->flag == &flag_retire)
			put_text(member_array(params, given->flag == &flag_add ? "add" : "retire"),
			         NULL,
			         starts_with(given->value, "SHA256:")
			                 ? require_utf8(given->value)
			                 : public_key_of(given->value));
	publisher_params(call, params, call->operands[1]);
	return session_call(session_open_anywhere(call), "repo_keys", params);
}

static cJSON *add(const struct invocation *call, cJSON *params)
{
	put_text(params, "name", require_utf8(call->operands[1]));
	for (size_t i = 2; i < call->operand_count; i++)
		put_text(member_array(params, "urls"), NULL, place_of(call->operands[i]));
	put_text(params, "folder", place_of("."));
	agent_start(NULL);
	return session_call(session_open_anywhere(call), "repo_add", agent_params(call, params));
}

static cJSON *list(const struct invocation *call, cJSON *params)
{
	return session_call(session_open(call), "repo_list", params);
}

static cJSON *remove_repository(const struct invocation *call, cJSON *params)
{
	put_text(params, "name", require_utf8(call->operands[1]));
	return session_call(session_open(call), "repo_remove", params);
}

static const struct table_layout fingerprint_layout = { .rows = "fingerprint",
	                                                .columns = { { "key", 0 } } };
static const struct table_layout keys_layout = { .rows = "keys", .columns = { { "key", 0 } } };

static const struct repo_action {
	struct action syntax;
	cJSON *(*call)(const struct invocation *call, cJSON *params);
	const struct table_layout *layout; /* NULL for the command's */
} actions[] = {
	{ { "init", "PLACE --sign KEYFILE", 1, 1, { &flag_sign, &flag_expires, &flag_dry_run } },
	  init,
	  &fingerprint_layout },
	{ { "keys",
	    "PLACE",
	    1,
	    1,
	    { &flag_sign, &flag_add, &flag_retire, &flag_expires, &flag_dry_run } },
	  keys,
	  &keys_layout },
	{ { "add",
	    "NAME URL...",
	    2,
	    SIZE_MAX,
	    { &flag_trust, &flag_packs, &flag_offline, &flag_dry_run } },
	  add,
	  NULL },
	{ { "list", "nothing more", 0, 0, { NULL } }, list, NULL },
	{ { "remove", "NAME", 1, 1, { &flag_dry_run } }, remove_repository, NULL },
};

/* The parser has checked that it is one of them. */
static const struct repo_action *action_of(const struct invocation *call)
{
	const struct repo_action *action = actions;
	while (strcmp(action->syntax.name, call->operands[0]) != 0)
		action++;
	return action;
}

static void print_repo(const struct invocation *call, const cJSON *result)
{
	const struct table_layout *layout = action_of(call)->layout;
	print_rows(layout ? layout : &call->command->layout, result);
}

static int run_repo(const struct invocation *call)
{
	const struct repo_action *action = action_of(call);
	action_check(call, &action->syntax);
	return print_result(call, action->call(call, params_of(call)));
}

const struct command repo_command = {
	.name = "repo",
	.group = GROUP_SHARE,
	.summary = "add, list or remove repositories; make one, and manage its keys",
	.details = "add NAME URL..., list and remove NAME edit packd.conf; further URLs are "
		   "mirrors. init PLACE and keys PLACE are for publishers; a PLACE is a folder or "
		   "s3://BUCKET/PATH.",
	.examples = { "repo add main https://example.org/packs --trust SHA256:...", "repo list",
	              "repo init site --sign key", "repo keys site --add spare.pub --sign key" },
	.mistaken_for = "repository remote",
	.operands = { { .label = "add|list|remove|init|keys", .type = VALUE_CHOICE },
	              { .label = "ARGUMENT", .type = VALUE_PATH, .optional = true, .many = true } },
	.flags = { { &flag_trust, NULL },
	           { &flag_packs, NULL },
	           { &flag_offline, "add: do not check the repository now" },
	           { &flag_sign, NULL },
	           { &flag_add, NULL },
	           { &flag_retire, NULL },
	           { &flag_expires, NULL },
	           { &flag_dry_run, NULL } },
	.layout = { .rows = "repositories",
	            .columns = { { "name", 0 },
	                         { "urls", COLUMN_JOINED },
	                         { "trust", 0 },
	                         { "packs", COLUMN_JOINED } },
	            .headed = true,
	            .empty = "there are no repositories\n  try: packctl repo add NAME URL" },
	.print = print_repo,
	.run = run_repo,
};
