/* Checks before a pack is built or installed. An error refuses it; warnings become notices. */
#ifndef STORE_VALIDATE_H
#define STORE_VALIDATE_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/staged.h"

/* All that `check` does, for a folder to build. */
bool validate_for_build(const pack_array *packs, const struct catalog *catalog,
                        struct report *report);
/* Only which files of a folder will be left out of its ZIP. */
bool validate_folder(const pack_array *packs, struct report *report);
/* All that `check` does, for the packs in `zip`, which messages call `shown`. */
bool validate_for_install(const pack_array *packs, const struct staged *zip, const char *shown,
                          struct report *report);

#endif
