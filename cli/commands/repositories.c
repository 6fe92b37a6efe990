#include "cli/commands/repositories.h"

#include "libpack/common/url.h"

#include <string.h>

const struct flag flag_sign = {
	.name = "--sign",
	.value = { .label = "KEYFILE", .type = VALUE_PATH },
	.help = "sign with this Ed25519 key of OpenSSH's",
};

const struct flag flag_to = {
	.name = "--to",
	.value = { .label = "PLACE", .type = VALUE_FOLDER },
	.help = "the repository: a folder, or s3://BUCKET/PATH",
};

const struct flag flag_expires = {
	.name = "--expires",
	.value = { .label = "DAYS", .type = VALUE_COUNT, .param = "expires" },
	.help = "clients refuse this head, and each later one, once it is that old; 0 is never",
};

const struct flag flag_from = {
	.name = "--from",
	.value = { .label = "NAME", .type = VALUE_TEXT, .param = "from" },
	.help = "take them from this repository, whoever has their ids now",
};

const struct flag flag_allow_plugins = {
	.name = "--allow-plugins",
	.value = { .param = "allow_plugins" },
	.help = "do not ask before fetching a pack that brings native code",
};

bool is_url(const char *word)
{
	const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789");
	return length && starts_with(word + length, "://") && !starts_with(word, "file:///");
}

const char *place_of(const char *word)
{
	if (is_url(word))
		return require_utf8(word);
	return require_utf8(absolute_path(file_url_to_path(keep_printf("%s", word))));
}

cJSON *publisher_params(const struct invocation *call, cJSON *params, const char *place)
{
	const char *key = flag_value(call, &flag_sign);
	put_text(params, "place", place_of(place));
	if (key)
		put_text(params, "signer", public_key_of(key));
	agent_start(key);
	return agent_params(call, params);
}

int run_as_publisher(const struct invocation *call)
{
	const char *name = call->command->name, *place = flag_value(call, &flag_to);
	if (!place || !flag_value(call, &flag_sign))
		fail_for_usage(call->command,
		               keep_printf("%s needs --to PLACE and --sign KEYFILE", name));
	const cJSON *params = publisher_params(call, params_of(call), place);
	return print_result(call, session_call(session_open_anywhere(call), name, params));
}

int run_with_agent(const struct invocation *call)
{
	agent_start(NULL);
	const cJSON *params = agent_params(call, params_of(call));
	return print_result(call, session_call(session_open(call), call->command->name, params));
}

cJSON *call_fetch(pack_client *client, const struct invocation *call, cJSON *params)
{
	cJSON *result;
	agent_params(call, params);
	while (member(result = session_call(client, "fetch", params), "again"))
		continue;
	return result;
}

static bool has_item(const cJSON *array, const cJSON *wanted)
{
	const cJSON *item;
	cJSON_ArrayForEach (item, array)
		if (cJSON_Compare(item, wanted, true))
			return true;
	return false;
}

void append_member(cJSON *to, const cJSON *from, const char *key)
{
	const cJSON *item;
	const bool is_notices = strcmp(key, "notices") == 0;
	cJSON_ArrayForEach (item, member(from, key))
		if (!is_notices || !has_item(member(to, key), item))
			put(member_array(to, key), NULL, cJSON_Duplicate(item, true));
}

void change_after_fetch(pack_client *client, cJSON *result, const char *method, const cJSON *params)
{
	const cJSON *changed = session_call(client, method, params);
	member_delete(result, "changes");
	member_array(result, "changes");
	append_member(result, changed, "changes");
	append_member(result, changed, "notices");
}

cJSON *params_only(const cJSON *params, const char *const *keys)
{
	cJSON *copy = keep_object();
	for (; *keys; keys++)
		if (member(params, *keys))
			put(copy, *keys, cJSON_Duplicate(member(params, *keys), true));
	return copy;
}

void print_fetched_changes(const struct invocation *call, const cJSON *result)
{
	const int count = cJSON_GetArraySize(member(result, "paths"));
	if (count)
		remark(keep_printf("%s %s",
		                   flag_value(call, &flag_dry_run) ? "would fetch" : "fetched",
		                   counted((unsigned)count, "pack")));
	print_rows(&call->command->layout, result);
}
