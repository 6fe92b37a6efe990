/* Checks before a pack is built or installed. An error refuses it; warnings are added to
 * `warnings`. */
#ifndef STORE_VALIDATE_H
#define STORE_VALIDATE_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/disk/staged.h"
#include "daemon/support/repeats.h"

/* All that `check` does, for a folder to build, and which files its ZIP will leave out. */
bool validate_for_build(const pack_array *packs, const struct catalog *catalog,
                        struct messages *warnings, struct report *report);
/* Only which files of a folder will be left out of its ZIP. */
bool validate_folder(const pack_array *packs, struct messages *warnings, struct report *report);
/* All that `check` does, for the packs in `zip`, which messages call `shown`. */
bool validate_for_install(const pack_array *packs, const struct config *config,
                          const struct staged *zip, const char *shown, struct messages *warnings,
                          struct report *report);
/* The same for packs that are published as they are. */
bool validate_for_publishing(const pack_array *packs, const struct config *config,
                             struct messages *warnings, struct report *report);

/* Gives the first few warnings as notices, once a kind that occurs `least` times is folded. */
void report_warnings(const struct messages *warnings, size_t least, struct report *report);

#endif
