/* A method's params, from the command line. */
#ifndef CLI_PARAMS_H
#define CLI_PARAMS_H

#include "cli/arguments.h"

/* Every operand and flag that stands for a param. Files are read, and paths made absolute. */
cJSON *params_of(const struct invocation *call);
/* Whether a VALUE_TARGET is a path. */
bool looks_like_path(const char *word);
/* Returns `text`, unless it is not UTF-8, which is all that the protocol can carry. */
const char *sendable(const char *text);

#endif
