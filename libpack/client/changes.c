#include "libpack/client/changes.h"

#include "libpack/client/client.h"

bool change_counter_init(struct change_counter *counter)
{
	*counter = (struct change_counter){ .channel.fd = -1 };
	return pthread_mutex_init(&counter->lock, NULL) == 0;
}

void change_counter_destroy(struct change_counter *counter)
{
	channel_close(&counter->channel);
	pthread_mutex_destroy(&counter->lock);
}

/* Whether an event has come. packd sends them before the reply to the change that caused them. */
static bool drain(struct channel *channel)
{
	const char *line;
	size_t length;
	bool any = false;
	enum receive_status status;
	while ((status = channel_receive(channel, false, &line, &length)) == RECEIVED_LINE)
		any |= !channel->stop_announced;
	if (status != RECEIVED_NOTHING)
		channel_close(channel);
	return any;
}

static bool subscribe(pack_client *client, struct channel *channel)
{
	struct packd_info info;
	struct rpc_reply reply;
	if (client_open_channel(client, channel, false, &info, NULL) &&
	    channel_call(channel, "watch", NULL, &reply, NULL) == CALL_DONE)
		return true;
	channel_close(channel);
	return false;
}

uint64_t pack_change_count(pack_client *client)
{
	if (!client)
		return 0;
	struct change_counter *counter = &client->changes;
	pthread_mutex_lock(&counter->lock);
	if (counter->channel.fd >= 0)
		counter->count += drain(&counter->channel);
	/* A packd that has restarted may have any order. */
	if (counter->channel.fd < 0)
		counter->count += subscribe(client, &counter->channel);
	const uint64_t count = counter->count;
	pthread_mutex_unlock(&counter->lock);
	return count;
}
