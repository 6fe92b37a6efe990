/* Help, made from the descriptions of the commands. */
#ifndef CORE_HELP_H
#define CORE_HELP_H

#include "cli/core/command.h"

/* "packctl load [FLAG...] SPEC..." */
const char *usage_line(const struct command *command);
/* The commands in their groups, on one screen. */
void print_overview(const struct command *const *commands);
/* Of one command; with NULL, of every command and the global flags. */
void print_help(const struct command *const *commands, const struct command *command);
void print_version(void);

#endif
