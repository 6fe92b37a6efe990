/* What order shows on a terminal. */
#ifndef COMMANDS_MOD_LIST_H
#define COMMANDS_MOD_LIST_H

#include "cli/core/session.h"

/* `members` are from the method order. Only the present order has a view, and so counts of files.
 */
void print_mod_list(pack_client *client, const cJSON *members, bool is_present);

#endif
