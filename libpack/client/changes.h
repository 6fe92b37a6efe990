/* Counting the changes that packd announces, on a connection of its own, so that asking runs no
 * observer and waits for no other thread's call. */
#ifndef CLIENT_CHANGES_H
#define CLIENT_CHANGES_H

#include "libpack/client/channel.h"

#include <pthread.h>
#include <stdatomic.h>

struct change_counter {
	atomic_size_t count;
	pthread_mutex_t lock; /* guards what follows */
	struct channel channel;
};

bool change_counter_init(struct change_counter *counter);
void change_counter_destroy(struct change_counter *counter);

#endif
