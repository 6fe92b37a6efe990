/* The public functions that each call one method of the protocol. */
#include "libpack/client/client.h"
#include "libpack/client/holds.h"
#include "libpack/common/io.h"
#include "libpack/view/create.h"
#include "libpack/view/inflated.h"
#include "libpack/view/stale.h"

#include <inttypes.h>
#include <stdio.h>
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

bool client_call_with(pack_client *client, const char *method, struct buffer *params,
                      int64_t deadline, pack_error *error)
{
	const bool ok = params->failed ? error_memory(error)
	                               : call(client, method, params->data, NULL, deadline, error);
	buffer_free(params);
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

static bool change(pack_client *client, const char *method, const char *key, const char *name,
                   unsigned flags, unsigned allowed, pack_error *error)
{
	if (!client || !name)
		return error_set(error, PACK_ERROR_USAGE, "\"%s\" needs a client and a name",
		                 method);
	if (flags & ~allowed)
		return error_set(error, PACK_ERROR_USAGE, "the flags 0x%x do not go with \"%s\"",
		                 flags & ~allowed, method);
	struct buffer params = { 0 };
	json_object(&params, NULL);
	json_texts(&params, key, &name, 1);
	for (size_t i = 0; i < COUNT_OF(flag_params); i++)
		if (flags & flag_params[i].flag)
			json_bool(&params, flag_params[i].param, true);
	json_end_object(&params);
	return client_call_with(client, method, &params, deadline_after(client->timeout_ms), error);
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

/* packd sends only what differs from ours: the order if that or the table does, then the table,
 * then the changes, if it has any. */
static bool take_images(pack_client *client, const struct rpc_reply *reply, pack_error *error)
{
	cJSON *result = json_parse(reply->json, reply->length, error);
	if (!result)
		return false;
	const uint64_t table = json_get_count(result, "table", 0);
	const uint64_t order = json_get_count(result, "order", 0);
	const uint64_t changes = json_get_count(result, "changes", 0);
	cJSON_Delete(result);
	const bool new_table = !client->view || table != client->table_serial;
	const bool new_order = new_table || order != client->order_serial;
	if (!new_order && changes == client->changes_serial)
		return true;
	struct channel *calls = &client->calls;
	if (calls->fd_count != (size_t)new_order + new_table + (changes != 0))
		return error_set(
			error, PACK_ERROR_IO,
			"the view did not arrive: this process may have too many open files");
	const int changes_fd = changes ? calls->fds[calls->fd_count - 1] : -1;
	calls->fd_count = 0;
	pack_view *ordered = new_order ? view_create(client->view, new_table ? calls->fds[1] : -1,
	                                             calls->fds[0], error)
	                               : view_retain(client->view);
	if (!ordered) {
		close_quietly(changes_fd);
		return false;
	}
	if (new_order)
		view_attach(ordered, client->inflated, client->stale_log);
	pack_view *view = view_with_changes(ordered, changes_fd, error);
	pack_view_release(ordered);
	if (!view)
		return false;
	pack_view_release(client->view);
	client->view = view;
	client->table_serial = table;
	client->order_serial = order;
	client->changes_serial = changes;
	return true;
}

static enum call_outcome call_view(pack_client *client, struct rpc_reply *reply, pack_error *error)
{
	char params[80], changes[24] = "";
	if (!client->packd.lacks_changes)
		snprintf(changes, sizeof changes, ",%" PRIu64, client->changes_serial);
	snprintf(params, sizeof params, "[%" PRIu64 ",%" PRIu64 "%s]", client->table_serial,
	         client->order_serial, changes);
	pack_error cause = { 0 };
	const enum call_outcome outcome = client_call(client, "view", params, reply, &cause);
	if (outcome == CALL_REFUSED && cause.code == PACK_ERROR_USAGE && *changes) {
		client->packd.lacks_changes = true;
		return call_view(client, reply, error);
	}
	if (outcome != CALL_DONE && error)
		*error = cause;
	return outcome;
}

static bool update_view(pack_client *client, pack_error *error)
{
	struct rpc_reply reply;
	enum call_outcome outcome = CALL_LOST;
	/* Asking for a view changes nothing, so it is safe to ask a new packd again. */
	for (int tries = 0; tries < 2 && outcome == CALL_LOST; tries++)
		outcome = call_view(client, &reply, error);
	return outcome == CALL_DONE && take_images(client, &reply, error);
}

pack_view *pack_view_acquire(pack_client *client, pack_error *error)
{
	if (!client) {
		error_format(error, PACK_ERROR_USAGE, "pack_view_acquire() needs a client");
		return NULL;
	}
	if (!client_lock(client, deadline_after(client->timeout_ms), error))
		return NULL;
	struct rpc_reply reply;
	const unsigned stale_end = stale_log_position(client->stale_log);
	bool ok = update_view(client, error);
	/* packd has missed one change, so there may be others. */
	if (ok && view_has_stale(client->view, client->stale_checked, stale_end)) {
		const enum call_outcome outcome =
			client_call(client, "rescan", NULL, &reply, error);
		/* One that is late is under way. Asking again might never end within the timeout.
		 */
		if (outcome == CALL_LATE && channel_is_ready(&client->calls))
			client->stale_checked = stale_end;
		ok = outcome != CALL_FAILED && outcome != CALL_LATE && update_view(client, error);
	}
	if (ok)
		client->stale_checked = stale_end;
	pack_view *view = ok ? view_retain(client->view) : NULL;
	pthread_mutex_unlock(&client->lock);
	return view;
}
