/* What the shells' completion scripts ask for, so that they need no list of their own.
 *
 * The first line says what the shell should add: "files", "folders", "programs" or "nothing".
 * Each further line is a candidate, then perhaps a TAB and a description. */
#ifndef CORE_COMPLETE_H
#define CORE_COMPLETE_H

#include "cli/core/command.h"

/* `words` are those after "packctl", up to the cursor. Returns the exit status. */
int run_completion(const struct command *const *commands, char **words, size_t count);

#endif
