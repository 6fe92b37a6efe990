/* Asking packd for the current view. */
#include "libpack/client/client.h"
#include "libpack/os/file.h"
#include "libpack/view/create.h"
#include "libpack/view/stale.h"

#include <inttypes.h>
#include <stdio.h>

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
	if (outcome != CALL_DONE)
		error_copy(error, &cause);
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
	/* A pack that was stale is still the same, so packd has missed a change, and maybe more. */
	if (ok && view_has_stale(client->view, client->stale_checked, stale_end)) {
		const enum call_outcome outcome =
			client_call(client, "rescan", NULL, &reply, error);
		/* A late rescan is under way. Each further one might be late too. */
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
