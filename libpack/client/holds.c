#include "libpack/client/holds.h"

#include "libpack/client/events.h"

#include <string.h>

bool holds_follow(pack_client *client, const char *method, const struct rpc_reply *reply,
                  pack_error *error)
{
	if (strcmp(method, "hold") != 0 && strcmp(method, "release") != 0)
		return true;
	cJSON *result = json_parse(reply->json, reply->length, error);
	if (!result)
		return false;
	cJSON_Delete(client->holds);
	client->holds = cJSON_DetachItemFromObjectCaseSensitive(result, "holds");
	cJSON_Delete(result);
	return true;
}

static bool record_lost_hold(pack_client *client, const cJSON *hold, const char *why,
                             pack_error *error)
{
	const char *spec = json_get_text(hold, "specs");
	if (!client->lost_holds)
		client->lost_holds = cJSON_CreateArray();
	cJSON *loss = cJSON_CreateObject();
	if (cJSON_AddStringToObject(loss, "name", spec ? spec : "") &&
	    cJSON_AddStringToObject(loss, "message", why) &&
	    cJSON_AddItemToArray(client->lost_holds, loss)) {
		events_wake(client);
		return true;
	}
	cJSON_Delete(loss);
	return error_memory(error);
}

bool holds_restore(pack_client *client, pack_error *error)
{
	for (cJSON *hold = cJSON_GetArrayItem(client->holds, client->holds_restored), *next; hold;
	     hold = next) {
		next = hold->next;
		char *params = cJSON_PrintUnformatted(hold);
		if (!params)
			return error_memory(error);
		struct rpc_reply reply;
		pack_error refusal = { 0 };
		const enum call_outcome outcome =
			channel_call(&client->calls, "hold", params, &reply, &refusal);
		cJSON_free(params);
		if (outcome == CALL_DONE) {
			client->holds_restored++;
			continue;
		}
		if (outcome != CALL_REFUSED || refusal.code == PACK_ERROR_MEMORY)
			return error_copy(error, &refusal);
		if (!record_lost_hold(client, hold, refusal.message, error))
			return false;
		cJSON_Delete(cJSON_DetachItemViaPointer(client->holds, hold));
	}
	return true;
}

bool holds_check_none_lost(pack_client *client, pack_error *error)
{
	cJSON *loss = cJSON_DetachItemFromArray(client->lost_holds, 0);
	if (!loss)
		return true;
	error_format(
		error, PACK_ERROR_REFUSED,
		"packd has restarted, and %s could not be held again; this call was not made\n  %s",
		json_get_text(loss, "name"), json_get_text(loss, "message"));
	cJSON_Delete(loss);
	return false;
}
