/* What the commands that use repositories share. */
#ifndef COMMANDS_REPOSITORIES_H
#define COMMANDS_REPOSITORIES_H

#include "cli/commands/commands.h"
#include "cli/core/agent.h"
#include "cli/core/params.h"

extern const struct flag flag_sign, flag_to, flag_expires, flag_from, flag_allow_plugins;

/* clang-format off */
#define LAYOUT_VERSIONS { .rows = "packs", .columns = { { "id", 0 }, { "version", 0 } } }
/* clang-format on */

bool is_url(const char *word);
/* A URL as it is, and a folder as an absolute path. */
const char *place_of(const char *word);
/* Starts the agent with the key of --sign, and adds the params of a publisher at `place`. */
cJSON *publisher_params(const struct invocation *call, cJSON *params, const char *place);
/* A `run` for a command that is its method: of a publisher, with --to and --sign; or of a client.
 */
int run_as_publisher(const struct invocation *call);
int run_with_agent(const struct invocation *call);

/* Calls `fetch`, again if it asks for that. */
cJSON *call_fetch(pack_client *client, const struct invocation *call, cJSON *params);
/* Calls the method that changes the order after a fetch, and gives `result` its changes and
 * notices. */
void change_after_fetch(pack_client *client, cJSON *result, const char *method,
                        const cJSON *params);
/* A copy of those members of `params` that `keys` names; it ends with NULL. */
cJSON *params_only(const cJSON *params, const char *const *keys);
/* Appends the array `key` of `from` to that of `to`. */
void append_member(cJSON *to, const cJSON *from, const char *key);
/* A `print`: the changes, and how much was fetched for them. */
void print_fetched_changes(const struct invocation *call, const cJSON *result);

#endif
