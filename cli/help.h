/* Help, made from the tables of commands and flags. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

/* "packctl load [FLAG...] SPEC..." */
const char *usage_line(const struct command *command);
/* The commands in their groups, on one screen. */
void print_overview(void);
/* Of one command; with NULL, of every command and the global flags. */
void print_help(const struct command *command);
void print_version(void);

#endif
