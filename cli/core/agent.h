/* The agent: a child of packctl that does things for packd, which has no network, keys or
 * terminal. It starts packctl-fetch and ssh-keygen, and asks questions. See packd-protocol(7). */
#ifndef CORE_AGENT_H
#define CORE_AGENT_H

#include "cli/core/arguments.h"

/* Starts it, which has to come before any connection to packd. It ends with packctl, however that
 * ends. `key_file` is what it signs with, or NULL. */
void agent_start(const char *key_file);
/* Adds the params that name the agent, the folders for the cache and the heads seen, and that of
 * --offline. */
cJSON *agent_params(const struct invocation *call, cJSON *params);
/* Only the one for the cache, which needs no agent. */
void put_cache_folder(cJSON *params);
/* The line of a key's .pub file. Only ssh-keygen ever reads a private key. */
const char *public_key_of(const char *key_file);

#endif
