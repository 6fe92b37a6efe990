/* Every command of packctl. */
#ifndef CLI_COMMAND_TABLE_H
#define CLI_COMMAND_TABLE_H

#include "cli/core/command.h"

extern const struct command *const command_table[]; /* ends with NULL */

#endif
