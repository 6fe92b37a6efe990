/* A folder pack, with the packs nested in it, as a reproducible ZIP. */
#ifndef STORE_FOLDER_ZIP_H
#define STORE_FOLDER_ZIP_H

#include "daemon/index/pack/pack.h"
#include "daemon/store/disk/staged.h"

/* See is_clutter(). An install keeps it, so that a lock of the folder holds for the ZIP. */
enum clutter_policy { KEEP_CLUTTER, DROP_CLUTTER };

/* Whether the pack is a ZIP that is inside no other. */
bool is_zip_on_disk(const struct pack *pack);
/* A sorted copy, in which a pack comes before those nested in it. */
pack_array packs_by_path(struct arena *arena, const pack_array *packs);

/* `packs` is what scan_pack() gave for the folder. */
bool folder_zip_write(const pack_array *packs, enum clutter_policy clutter,
                      const struct staged *zip, struct report *report);
/* Refuses a ZIP that would not be read as the same packs with the same files. `zipped` is what
 * scan_pack() gave for it. */
bool folder_zip_compare(const pack_array *packs, enum clutter_policy clutter,
                        const pack_array *zipped, struct report *report);

#endif
