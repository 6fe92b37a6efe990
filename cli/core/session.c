#include "cli/core/session.h"

#include "cli/core/params.h"
#include "cli/print/progress.h"
#include "cli/support/json.h"
#include "libpack/common/protocol.h"

#include <stdlib.h>

static pack_client *early_client; /* until the command takes it */

static pack_options options_of(const struct invocation *call)
{
	const char **roots = keep_array(call->flag_count + 1, sizeof *roots);
	for (size_t i = 0, count = 0; i < call->flag_count; i++) {
		if (call->flags[i].flag == &flag_root)
			roots[count++] = call->flags[i].value;
	}
	return (pack_options){
		.size = sizeof(pack_options),
		.flags = (flag_value(call, &flag_no_daemon) ? PACK_NO_DAEMON : 0U) |
		         (flag_value(call, &flag_fresh) ? PACK_FRESH : 0U) |
		         (flag_value(call, &flag_no_cache) ? PACK_NO_CACHE : 0U),
		.roots = roots[0] ? roots : NULL,
		.config = flag_value(call, &flag_config),
		.profile = flag_value(call, &flag_profile),
		.progress = progress_show,
	};
}

static void release_client(void *client)
{
	pack_close(client);
}

static pack_client *connect_with(const pack_options *options, pack_error *error)
{
	pack_client *client = pack_connect(options, error);
	return client ? keep(client, release_client) : NULL;
}

pack_client *session_try(const struct invocation *call, unsigned more_flags, pack_error *error)
{
	pack_client *early = early_client;
	early_client = NULL;
	pack_options options = options_of(call);
	options.flags |= more_flags;
	return early ? early : connect_with(&options, error);
}

pack_client *session_open_early(const struct invocation *call)
{
	return early_client = session_try(call, 0, NULL);
}

/* `run SPEC` may name a new profile just to start from nothing. That is no typing mistake if there
 * are no profiles at all. */
static bool wants_empty_order(const struct invocation *call, pack_client *client)
{
	return call->program && call->operand_count &&
	       call->command->operands[0].type == VALUE_PACK &&
	       !cJSON_GetArraySize(
		       member(session_call_optional(client, "profile_list", NULL), "profiles"));
}

static void mention_unknown_profile(const struct invocation *call, pack_client *client)
{
	if (!flag_value(call, &flag_profile) && !getenv("PACK_PROFILE"))
		return;
	const char *unknown =
		member_text(session_call_optional(client, "profile", NULL), "unknown");
	if (*unknown && !wants_empty_order(call, client))
		notice("%s\n  its order is empty, and a first change makes it\n  try: packctl "
		       "profile list",
		       unknown);
}

pack_client *session_open(const struct invocation *call)
{
	pack_error error;
	pack_client *client = session_try(call, 0, &error);
	if (!client)
		fail_with(&error);
	mention_unknown_profile(call, client);
	return client;
}

pack_client *session_open_without_roots(const struct invocation *call)
{
	static const char *const no_roots[] = { NULL };
	pack_error error;
	pack_options options = options_of(call);
	options.roots = no_roots;
	options.flags |= PACK_FRESH;
	pack_client *client = connect_with(&options, &error);
	if (!client)
		fail_with(&error);
	return client;
}

pack_client *session_open_anywhere(const struct invocation *call)
{
	pack_error error;
	const pack_options options = options_of(call);
	pack_client *client = session_try(call, 0, &error);
	if (!client && error.code == PACK_ERROR_NO_WORKSPACE && !options.roots && !options.config)
		return session_open_without_roots(call);
	if (!client)
		fail_with(&error);
	return client;
}

static void release_view(void *view)
{
	pack_view_release(view);
}

pack_view *session_view(pack_client *client)
{
	pack_error error;
	pack_view *view = pack_view_acquire(client, &error);
	if (!view)
		fail_with(&error);
	return keep(view, release_view);
}

/* A method's result if `ok`; else packd's error object, or NULL if there was no answer. */
struct answer {
	bool ok;
	cJSON *json;
	pack_error error;
};

static struct answer ask(pack_client *client, const char *method, const cJSON *params)
{
	struct answer answer = { 0 };
	char *reply = NULL;
	const char *request = params ? keep(cJSON_PrintUnformatted(params), cJSON_free) : NULL;
	answer.ok = pack_call(client, method, request, &reply, &answer.error);
	/* libpack has checked the syntax, so only memory can fail here. */
	if (reply)
		answer.json = keep_json(cJSON_Parse(keep(reply, pack_free)));
	if (!answer.ok && cJSON_IsNumber(member(answer.json, "code")))
		answer.error.code = member(answer.json, "code")->valueint;
	return answer;
}

static cJSON *result_or_fail(struct answer answer)
{
	if (answer.ok)
		return answer.json;
	if (!answer.json)
		fail_with(&answer.error);
	const cJSON *data = member(answer.json, "data");
	print_notices(member(data, "notices"));
	if (answer.error.code == RPC_NO_SUCH_METHOD)
		fail(PACK_ERROR_VERSION,
		     "the packd that is running is older than packctl, and cannot do this\n"
		     "  try: packctl stop, and then this command again");
	print_failure(answer.error.code, member_text(answer.json, "message"), data);
	finish(status_of(answer.error.code));
}

cJSON *session_call(pack_client *client, const char *method, const cJSON *params)
{
	return result_or_fail(ask(client, method, params));
}

const cJSON *session_call_optional(pack_client *client, const char *method, const cJSON *params)
{
	const struct answer answer = ask(client, method, params);
	return answer.ok ? answer.json : NULL;
}

cJSON *session_call_preferring(pack_client *client, const char *method, cJSON *params,
                               const char *flag)
{
	put_true(params, flag);
	const struct answer answer = ask(client, method, params);
	member_delete(params, flag);
	if (!answer.ok && answer.error.code == RPC_INVALID_PARAMS)
		return session_call(client, method, params);
	return result_or_fail(answer);
}

int print_result(const struct invocation *call, const cJSON *result)
{
	if (output_form() == FORM_JSON)
		print_json(result);
	else if (call->command->print)
		call->command->print(call, result);
	else
		print_rows(&call->command->layout, result);
	print_notices(member(result, "notices"));
	const bool ok = !cJSON_IsFalse(member(result, "ok"));
	if (flag_value(call, &flag_check) && !ok)
		remark("the load order differs from the file; nothing was changed");
	else if (flag_value(call, &flag_dry_run))
		remark("this was a dry run: nothing was changed");
	else if (call->command->afterwards)
		remark(call->command->afterwards);
	return ok ? STATUS_DONE : STATUS_NO;
}

int run_plain(const struct invocation *call)
{
	const cJSON *params = params_of(call);
	return print_result(call, session_call(session_open(call), call->command->name, params));
}
