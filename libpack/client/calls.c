/* The public functions that each call one method of the protocol. */
#include "libpack/client/client.h"
#include "libpack/client/holds.h"

#include <stdlib.h>
#include <string.h>

const char *pack_version(void)
{
	return PACK_VERSION;
}

void pack_free(void *memory)
{
	free(memory);
}

static bool call(pack_client *client, const char *method, const char *params, char **reply_json,
                 int64_t deadline, pack_error *error)
{
	struct rpc_reply reply;
	if (!client_lock(client, deadline, error))
		return false;
	bool ok = client_call(client, method, params, &reply, error) == CALL_DONE;
	ok = ok && holds_follow(client, method, &reply, error);
	if (reply_json && reply.json && !(*reply_json = strndup(reply.json, reply.length)))
		ok = error_memory(error);
	pthread_mutex_unlock(&client->lock);
	return ok;
}

/* Checks that `text` is one JSON value, and returns a copy without line feeds; or NULL. */
static char *checked_params(const char *text, pack_error *error)
{
	pack_error fault;
	cJSON *value = json_parse(text, strlen(text), &fault);
	if (!value) {
		error_format(error, fault.code == PACK_ERROR_MEMORY ? fault.code : PACK_ERROR_USAGE,
		             "the params are %s", fault.message);
		return NULL;
	}
	cJSON_Delete(value);
	char *copy = strdup(text);
	if (!copy)
		error_memory(error);
	for (char *line_end = copy; line_end && (line_end = strchr(line_end, '\n'));)
		*line_end = ' ';
	return copy;
}

bool pack_call(pack_client *client, const char *method, const char *params_json, char **reply_json,
               pack_error *error)
{
	if (reply_json)
		*reply_json = NULL;
	if (!client || !method)
		return error_set(error, PACK_ERROR_USAGE,
		                 "pack_call() needs a client and a method");
	char *params = NULL;
	if (params_json && *params_json && !(params = checked_params(params_json, error)))
		return false;
	const bool ok =
		call(client, method, params, reply_json, deadline_after(client->timeout_ms), error);
	free(params);
	return ok;
}

static const struct {
	unsigned flag;
	const char *param;
} flag_params[] = {
	{ PACK_REPLACE, "replace" },
	{ PACK_NO_RECOMMENDS, "no_recommends" },
	{ PACK_CASCADE, "cascade" },
	{ PACK_KEEP_DEPS, "keep_deps" },
};

/* Calls a method with a list of names under `key`, and a param for each flag. */
static bool call_with_names(pack_client *client, const char *method, const char *key,
                            const char *const *names, unsigned flags, int64_t deadline,
                            pack_error *error)
{
	struct buffer params = { 0 };
	json_object(&params, NULL);
	json_array(&params, key);
	for (; *names; names++)
		json_text(&params, NULL, *names);
	json_end_array(&params);
	for (size_t i = 0; i < COUNT_OF(flag_params); i++)
		if (flags & flag_params[i].flag)
			json_bool(&params, flag_params[i].param, true);
	json_end_object(&params);
	const bool ok = params.failed ? error_memory(error)
	                              : call(client, method, params.data, NULL, deadline, error);
	buffer_free(&params);
	return ok;
}

bool client_hold_init(pack_client *client, const char *const *specs, pack_error *error)
{
	return !specs || !*specs ||
	       call_with_names(client, "hold", "specs", specs, 0, client->calls.deadline, error);
}

static bool change(pack_client *client, const char *method, const char *key, const char *name,
                   unsigned flags, unsigned allowed, pack_error *error)
{
	if (!client || !name)
		return error_set(error, PACK_ERROR_USAGE, "\"%s\" needs a client and a name",
		                 method);
	if (flags & ~allowed)
		return error_set(error, PACK_ERROR_USAGE, "the flags 0x%x do not go with \"%s\"",
		                 flags & ~allowed, method);
	return call_with_names(client, method, key, (const char *[]){ name, NULL }, flags,
	                       deadline_after(client->timeout_ms), error);
}

bool pack_load(pack_client *client, const char *spec, unsigned flags, pack_error *error)
{
	if (flags & PACK_HOLD)
		return change(client, "hold", "specs", spec, flags, PACK_HOLD | PACK_NO_RECOMMENDS,
		              error);
	return change(client, "load", "specs", spec, flags, PACK_REPLACE | PACK_NO_RECOMMENDS,
	              error);
}

bool pack_unload(pack_client *client, const char *id, unsigned flags, pack_error *error)
{
	if (flags & PACK_HOLD)
		return change(client, "release", "specs", id, flags, PACK_HOLD, error);
	return change(client, "unload", "ids", id, flags, PACK_CASCADE | PACK_KEEP_DEPS, error);
}
