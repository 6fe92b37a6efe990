/* Turns what a user hands to `install` into checked ZIPs that have no name yet. */
#ifndef STORE_PARCEL_H
#define STORE_PARCEL_H

#include "daemon/index/pack/pack.h"
#include "daemon/store/entries.h"
#include "daemon/store/staged.h"

struct parcel {
	const char *source; /* the file or folder that was given */
	const char *shown;  /* the same, and the entry if it came wrapped */
	const char *name;   /* for the root: "x.pack" */
	const struct staged *zip;
	pack_array packs; /* the pack, then those nested in it */
};

struct delivery {
	struct arena *arena; /* owns the parcels */
	const char *folder;  /* on the file system of the root */
	const char *id;      /* instead of the one that a name gives; or NULL */
	struct allowance allowance;
	LIST(struct parcel) parcels;
};

/* Adds a parcel for each pack in the file or folder at `path`, which has to outlast them. */
bool delivery_add(struct delivery *delivery, const char *path, struct report *report);

#endif
