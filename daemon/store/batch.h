/* Turns what a user hands to `install` into checked ZIPs, or mods, that have no name yet. */
#ifndef STORE_BATCH_H
#define STORE_BATCH_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/archive/entries.h"
#include "daemon/store/disk/staged.h"
#include "daemon/support/repeats.h"

struct staged_pack {
	const char *source;          /* the file or folder that was given */
	const char *shown;           /* the same, and the entry if it came wrapped */
	const char *name;            /* for the root: "x.pack" */
	const struct staged *staged; /* its ZIP, or the file or folder of a mod */
	pack_array packs;            /* the pack, then those nested in it */
};

/* The packs of one install. */
struct batch {
	struct arena *arena; /* owns the staged packs */
	const char *folder;  /* on the file system of the root */
	const char *state_folder;
	const char *id; /* instead of the one that a name gives; or NULL */
	const struct catalog *catalog;
	struct unpack_limit limit;
	struct messages warnings; /* about the packs */
	struct messages *notes;   /* about what the install did, for when it has */
	LIST(struct staged_pack) items;
};

/* Stages each pack in the file or folder at `path`, which has to outlast the batch. */
bool batch_add(struct batch *batch, const char *path, struct report *report);

#endif
