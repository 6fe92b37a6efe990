/* What the commands' files share. Each defines one struct command, with the flags that only it
 * takes, and has a row in cli/command_table.c. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "cli/core/session.h"
#include "cli/support/json.h"

/* Headings in the help. */
#define GROUP_BROWSE "Browse packs"
#define GROUP_ORDER "Load order"
#define GROUP_EXPLAIN "Who and why"
#define GROUP_FILES "Files"
#define GROUP_PIN "Lists and locks"
#define GROUP_AUTHOR "Make and install"
#define GROUP_SHARE "Repositories"
#define GROUP_DAEMON "The daemon"

/* clang-format off */
#define LAYOUT_CHANGES(if_none) { \
	.rows = "changes", \
	.columns = { { "change", COLUMN_STATE }, { "id", 0 }, { "version", 0 } }, \
	.empty = (if_none) }
#define LAYOUT_PATHS(member) { \
	.rows = (member), \
	.columns = { { "path", COLUMN_PATH | COLUMN_RELATIVE } } }
/* clang-format on */

#define NO_PACKS "no packs to show\n  try: packctl status, which counts them and names the roots"

#endif
