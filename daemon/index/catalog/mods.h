/* Which nodes of the tree are mods in their games' own formats, and reading those that are folders.
 * A mod is never inside another pack, except right inside a modpack. */
#ifndef CATALOG_MODS_H
#define CATALOG_MODS_H

#include "daemon/index/catalog/folder.h"
#include "daemon/index/formats/formats.h"
#include "daemon/support/map.h"

/* Gives `site` the format of the file `node`, if it has one. */
void mod_identify_file(const struct tree *tree, const struct node *node, struct pack_site *site,
                       struct arena *arena);
/* The same for a folder with these entries. */
void mod_identify_folder(const struct tree *tree, const struct node *node,
                         const entry_list *entries, struct pack_site *site);
/* The formats that `entries` show, of a folder at `path` that is in no pack. */
unsigned mod_formats_among(const struct tree *tree, const char *path, const entry_list *entries,
                           struct arena *arena);

/* av.wad and av.deh are two packs, av and av.deh. This has the file that gets each stem. */
struct map mod_stems(unsigned formats, const entry_list *entries, struct arena *arena);
bool mod_keeps_suffix(const struct map *stems, unsigned formats, const char *name,
                      struct arena *arena);

/* Adds what the mod in the open folder `fd` says of itself to `found`. A modpack takes its mods
 * from the records that `children` have so far, and names them in `site`. */
void mod_read_folder(struct arena *arena, int fd, const node_list *children, struct pack_site *site,
                     struct folder_info *found);
/* Whether the modpack around `node` has to be read again if the node's records become `packs`. */
bool mod_outdates_modpack(const struct node *node, const struct pack_set *packs);

#endif
