/* Checks before a pack is built or installed. An error refuses it; warnings become notices. */
#ifndef STORE_VET_H
#define STORE_VET_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/staged.h"

/* All that `check` does, for a folder to build. */
bool vet_source(const pack_array *packs, const struct catalog *catalog, struct report *report);
/* Only which files of a folder will be left out of its ZIP. */
bool vet_folder(const pack_array *packs, struct report *report);
/* All that `check` does, for the packs in `zip`, which messages call `shown`. */
bool vet_arrival(const pack_array *packs, const struct staged *zip, const char *shown,
                 struct report *report);

#endif
