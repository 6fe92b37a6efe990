/* packctl's connection to packd. What these return is kept until the exit, and a failure ends the
 * program, except where there is an `error` to fill. */
#ifndef CORE_SESSION_H
#define CORE_SESSION_H

#include "cli/core/arguments.h"

/* `more_flags` are added to those that the command line gives. */
pack_client *session_try(const struct invocation *call, unsigned more_flags, pack_error *error);
pack_client *session_open(const struct invocation *call);
/* Connects ahead of the command, whose first session is then this one. NULL if that fails. */
pack_client *session_open_early(const struct invocation *call);
/* For work on paths: where there is no workspace, a packd with no roots serves it. */
pack_client *session_open_anywhere(const struct invocation *call);
pack_client *session_open_without_roots(const struct invocation *call);
pack_view *session_view(pack_client *client);

/* The result of a method. `params` may be NULL. */
cJSON *session_call(pack_client *client, const char *method, const cJSON *params);
/* The same for a call whose failure does not matter: it returns NULL and prints nothing. */
const cJSON *session_call_optional(pack_client *client, const char *method, const cJSON *params);
/* Like session_call(), with the param `flag` set, unless packd is too old to know it. */
cJSON *session_call_preferring(pack_client *client, const char *method, cJSON *params,
                               const char *flag);
/* Prints a result in the form that was asked for, then its notices. Returns the exit status. */
int print_result(const struct invocation *call, const cJSON *result);
/* Runs a command that has no `run` of its own. */
int run_plain(const struct invocation *call);

#endif
