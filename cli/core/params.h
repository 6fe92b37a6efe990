/* A method's params, from the command line. */
#ifndef CORE_PARAMS_H
#define CORE_PARAMS_H

#include "cli/core/arguments.h"

/* Every operand and flag that stands for a param. Files are read, and paths made absolute. */
cJSON *params_of(const struct invocation *call);
/* Keeps links as they are spelled, since a link's name may be what makes it a pack. */
const char *absolute_path(const char *path);
/* Whether a VALUE_TARGET is a path. */
bool looks_like_path(const char *word);
/* Returns `text`. Ends the program if it is not UTF-8, which the protocol requires. */
const char *require_utf8(const char *text);

#endif
