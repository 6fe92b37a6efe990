/* One generation of the catalog: every pack under the roots at one moment. Immutable and
 * reference-counted, so any thread may use one. */
#ifndef CATALOG_CATALOG_H
#define CATALOG_CATALOG_H

#include "daemon/index/catalog/config.h"
#include "daemon/index/pack/pack.h"
#include "daemon/support/map.h"

/* Consecutive packs of an array that belongs to a catalog. */
struct pack_run {
	const struct pack *const *at;
	size_t count;
};

struct catalog {
	atomic_uint references;
	struct arena arena;
	/* If only edits set this one apart from an earlier one, it borrows all else from that. */
	const struct catalog *origin;
	uint64_t edit_count;       /* how many of the log's edits it includes */
	uint64_t serial;           /* the same as its origin's */
	struct edit_log *edit_log; /* the indexer's, or NULL */
	/* Grows when files may have changed without their pack getting a new record. */
	uint64_t epoch;
	struct config config;
	/* Invalid ones too. By the id's key; among copies of an id, the valid ones come first, and
	 * then the preferred: higher version, earlier root, folder before ZIP, path. */
	struct pack_run packs;
	size_t invalid_count;
	text_list warnings; /* about what is in no pack, each starting with its path */
	/* Archives that are still being read. It has the packs that they had before, if any. */
	text_list deferred;
	unsigned formats_seen;      /* a set: those of the files outside packs */
	const char *config_problem; /* why packd.conf's last edit was not taken up, or NULL */

	struct map ids, offers; /* for the functions below */
	struct pack_run *offer_runs;
	/* By path: nested packs that their ids do not find, being under a plain folder or with an
	 * ID. */
	struct pack_run unprefixed;
};

/* The order of catalog->packs, for sorting an array of pointers to packs. */
int compare_packs(const void *a, const void *b);

/* Makes a generation with one reference: `base` (NULL for none) less `dropped`, plus `added`, in
 * any order. It takes its own references to the packs, and copies the rest. A record is
 * dropped with or without its patches; those to add have been through pack_patched(). */
struct catalog *catalog_create(const struct catalog *base, const pack_array *dropped,
                               const pack_array *added, const struct config *config);
/* The same generation, after more edits. Costs the same at any size. */
struct catalog *catalog_with_edits(const struct catalog *catalog, uint64_t edit_count);
const struct catalog *catalog_retain(const struct catalog *catalog);
void catalog_release(const struct catalog *catalog); /* accepts NULL */
/* Hands one reference to `arena`, which releases it when freed. */
void arena_own_catalog(struct arena *arena, const struct catalog *catalog);

/* The copies whose id is `name`, invalid ones last. It is a slice of catalog->packs. */
struct pack_run catalog_copies(const struct catalog *catalog, const struct name *name);
/* The valid packs that offer the alias or asset `name`, in the catalog's order. */
struct pack_run catalog_offers(const struct catalog *catalog, const struct name *name);
/* The packs inside `pack`, at any depth, in the catalog's order. */
pack_array catalog_nested(struct arena *arena, const struct catalog *catalog,
                          const struct pack *pack);
/* What an unknown name may have meant: lines that each follow a line feed, or "". */
const char *catalog_hints(struct arena *arena, const struct catalog *catalog,
                          const struct name *name);
/* "no pack is named X", with those and the roots searched on further lines. */
const char *catalog_unknown(struct arena *arena, const struct catalog *catalog,
                            const struct name *name);
/* Says that there are mods of formats that the settings do not ask for; or NULL. */
const char *catalog_formats_hint(struct arena *arena, const struct catalog *catalog);
/* "PATH:LINE: CAUSE" for an invalid pack. */
const char *invalid_text(struct arena *arena, const struct pack *pack);

#endif
