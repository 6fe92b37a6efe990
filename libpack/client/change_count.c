/* Counting the changes that packd announces. */
#include "libpack/client/client.h"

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
	pack_error error = { 0 };
	if (client_open_channel(client, channel, false, &info, &error) &&
	    channel_call(channel, "watch", NULL, &reply, &error) == CALL_DONE)
		channel->stage = CHANNEL_READY;
	else if (error.code != PACK_ERROR_TIMEOUT)
		channel_close(channel);
	return channel_is_ready(channel);
}

static void count_changes(pack_client *client, int64_t deadline)
{
	struct change_counter *counter = &client->changes;
	struct channel *channel = &counter->channel;
	if ((channel_is_ready(channel) && channel_is_quiet(channel)) ||
	    !client_is_ours(client, NULL))
		return;
	if (channel_is_ready(channel))
		counter->count += drain(channel);
	/* Only a new connection waits, so that a suspended packd does not stall every frame. */
	channel->deadline = channel->fd < 0 ? deadline : 0;
	/* A new subscription counts as a change: packd may have restarted. */
	if (!channel_is_ready(channel))
		counter->count += subscribe(client, channel);
}

uint64_t pack_change_count(pack_client *client)
{
	if (!client)
		return 0;
	const int64_t deadline = deadline_after(client->timeout_ms);
	pthread_mutex_t *lock = &client->changes.lock;
	/* A forked child must not wait for a thread that only its parent has. Asking which process
	 * this is costs a system call, so a free lock is just taken. */
	if (pthread_mutex_trylock(lock) == 0 ||
	    (client_is_ours(client, NULL) && lock_before(lock, deadline, NULL))) {
		count_changes(client, deadline);
		pthread_mutex_unlock(lock);
	}
	return client->changes.count;
}
