/* What order shows on a terminal. */
#ifndef CLASHES_MOD_LIST_H
#define CLASHES_MOD_LIST_H

#include "cli/core/session.h"

/* `members` are from the method order. Files are counted in the view of the present order. */
void print_mod_list(pack_client *client, const cJSON *members, bool counts_files);

#endif
