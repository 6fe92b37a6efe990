/* One copy of a pack: an immutable, reference-counted record with its own arena.
 * When a pack changes on disk, the catalog gets a new record for it, or logs an edit of its files.
 */
#ifndef PACK_PACK_H
#define PACK_PACK_H

#include "daemon/index/info/info.h"
#include "daemon/index/pack/format.h"
#include "daemon/index/pack/spec.h"
#include "libpack/common/io.h"

#include <stdatomic.h>

enum { FOLDER_DEPTH_LIMIT = 128, PACK_DEPTH_LIMIT = 16 };

/* Where a pack was found. */
struct pack_site {
	/* Absolute, and through archives: "/r/a.pack/b.pack". It tells one copy from all others. */
	const char *path;
	size_t disk_length;   /* this much of `path` names its own folder, or the outermost ZIP */
	size_t parent_length; /* this much is the path of the nearest pack around it; 0 if none */
	const char *prefix;   /* `nested_prefix` of the pack right above, or NULL */
	const char *name;     /* the file name that gives its id; NULL for the end of `path` */
	unsigned root;        /* which root it is under, from 0 */
	unsigned depth;       /* packs around it */
	bool archived;        /* it is a ZIP, or inside one */
	bool is_modpack;
	const struct format *format; /* NULL for a .pack */
	text_list members;           /* the folders of a modpack that are its mods, in byte order */
};

enum rule_kind {
	RULE_REQUIRES,
	RULE_RECOMMENDS,
	RULE_EXTRAS,
	RULE_CONFLICTS,
	RULE_LOAD_AFTER,
	RULE_LOAD_BEFORE
};

struct rule {
	enum rule_kind kind;
	struct spec spec;
	struct origin origin;
};

enum name_kind { NAME_ID, NAME_ALIAS, NAME_ASSET };

/* A further name that a pack offers under /packs. */
struct offer {
	enum name_kind kind;
	struct name name; /* an asset's is "asset.NAME"; its values have keys that start "NAME." */
	struct origin origin; /* an asset's paths are relative to this file */
};

struct pack {
	atomic_uint references;
	struct arena arena;
	uint64_t serial; /* from 1; no two records of one process share it */
	/* The serial of the earliest record since which all changes of files are logged edits. */
	uint64_t lineage;
	_Atomic uint64_t last_edit; /* its number in the edit log; the one field that changes */

	struct pack_site site;
	/* What reading it gave, problems with its files included. pack_create() derives all the
	 * rest from `site` and `info`, so the index cache keeps only those. */
	struct info info;

	struct name id; /* an invalid pack has one too, which may break the naming rules */
	const struct name *former_id; /* what 0.1.0 called it, if that differs; else NULL */
	const char *nested_prefix;    /* the `site.prefix` of the packs right inside it */
	const char *version_text;     /* as written */
	struct version version;
	const char *title; /* "" if none */
	text_list tags;
	LIST(struct rule) rules;       /* by kind, then as listed */
	LIST(struct offer) offers;     /* each name once */
	text_list import_paths;        /* as written */
	problem_list problems;         /* those of `info`, then those of its meaning */
	const struct problem *invalid; /* the first error; NULL if the pack can be loaded */

	/* In a record that patch.c has made from another, whose rules and offers it changes: */
	const struct pack *unpatched;
	text_list patch_notes; /* each change, after its file and line */
};

typedef LIST(const struct pack *) pack_array;

/* Makes a record with one reference, copying both arguments. `scratch` is working memory. */
const struct pack *pack_create(struct arena *scratch, const struct pack_site *site,
                               const struct info *info);
/* A record that shares all with `pack`, for the caller to change before anybody else sees it.
 * `owner` has its one reference. */
struct pack *pack_derive(struct arena *owner, const struct pack *pack);
/* The record as it was read from disk. */
const struct pack *pack_unpatched(const struct pack *pack);
const struct pack *pack_retain(const struct pack *pack);
void pack_release(const struct pack *pack); /* accepts NULL */
/* Hands one reference to `arena`, which releases it when freed. Returns `pack`. */
const struct pack *arena_own_pack(struct arena *arena, const struct pack *pack);

/* The file name that gives a pack its id. */
const char *site_name(const struct pack_site *site);
/* Whether the pack is one plain file, which is all that it holds. */
bool site_is_lone_file(const struct pack_site *site);
/* Whether a link can lead right to the pack's files. If not, they have to be unpacked. */
bool site_is_folder(const struct pack_site *site);
/* "requires", "loadAfter" and so on. */
const char *rule_key(enum rule_kind kind);

#endif
