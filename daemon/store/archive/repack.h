/* Writing one pack that is being installed, in the form that it will have in the root. */
#ifndef STORE_REPACK_H
#define STORE_REPACK_H

#include "daemon/store/archive/layout.h"
#include "daemon/store/disk/staged.h"

/* Copies a ZIP byte for byte. */
bool repack_file(const struct plain_file *zip, const struct staged *to, struct report *report);
/* Copies out the one entry that is a ZIP, or else makes a ZIP of the folder's entries. */
bool repack_entries(const struct input *input, const struct layout_pack *pack,
                    const struct staged *to, struct report *report);
/* Unpacks the entries durably into a staged tree. */
bool repack_tree(const struct input *input, const struct layout_pack *pack,
                 const struct staged *tree, struct report *report);

#endif
