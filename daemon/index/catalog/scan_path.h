/* Reading packs from disk, outside any catalog. */
#ifndef CATALOG_SCAN_PATH_H
#define CATALOG_SCAN_PATH_H

#include "daemon/index/pack/pack.h"
#include "daemon/support/report.h"

/* Adds the folder or ZIP at the absolute `path` to `packs`, whatever its name, and after it every
 * pack nested in it. The packs around `path` give their prefix, so ids are as a catalog would have
 * them. A non-NULL `as_name`, such as "x.pack", stands in for the file's name and has no prefix.
 * report->arena owns the packs. An unreadable pack is invalid; only a missing `path` fails. */
bool scan_pack(const char *path, const char *as_name, pack_array *packs, struct report *report);
/* The same for a mod in one of `formats`, going by `as_name` unless that is NULL. False if it is
 * none. */
bool scan_mod(const char *path, const char *as_name, unsigned formats, pack_array *packs,
              struct arena *arena);
/* The same for every pack under a plain folder. Adds what is wrong outside packs to `warnings`. */
bool scan_folder(const char *path, unsigned formats, pack_array *packs, text_list *warnings,
                 struct report *report);
/* The prefix, parent and depth of `path`, going by the names of the folders above it. */
struct pack_site site_from_names(struct arena *arena, const char *path);

#endif
