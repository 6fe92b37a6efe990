/* Names of packs, aliases and assets, and of the files that hold packs. */
#ifndef PACK_NAME_H
#define PACK_NAME_H

#include "daemon/support/arena.h"

struct name {
	const char *text; /* as its author spelled it */
	const char *key;  /* folded: names are the same if their keys are */
	uint32_t hash;    /* hash_text(key) */
};

/* Borrows `text`, which is also the key if it is folded already. */
struct name name_of(struct arena *arena, const char *text);
bool name_same(const struct name *a, const struct name *b);
/* The naming rule that `text` breaks, such as "has white space"; NULL if none. */
const char *name_fault(const char *text);
/* The same for a pack's id, which has one more rule. */
const char *id_fault(const char *text);
/* In "NAME_VERSION", the VERSION; NULL if what follows the last '_' is no plain version. */
const char *name_version(const char *text);
/* The same for any version, if it is the text `declared`, which an Info gives and may be NULL. */
const char *name_version_matching(const char *text, const char *declared);

/* Whether a file or folder of this name is a pack: it ends in ".pack", in any letter case. */
bool is_pack_name(const char *name, size_t length);
/* Whether the text has something and then `suffix`, in any letter case. */
bool ends_with(const char *text, size_t length, const char *suffix);
bool has_suffix(const char *name, const char *suffix); /* the same, up to its NUL */
/* Whether `test` holds for any name between the slashes of `path`. */
bool any_segment(const char *path, bool (*test)(const char *name, size_t length));
/* Whether a file or folder of this name is skipped: it starts with '.', or is "__MACOSX". */
bool is_litter(const char *name, size_t length);
/* What the packs right inside the pack `file_name` have before their own names, less the dot.
 * `outer` is that pack's own prefix, or NULL. ("org", "sea_1.2.pack") gives "org.sea". */
const char *name_prefix(struct arena *arena, const char *outer, const char *file_name);
/* The same for a pack whose Info gives the version `declared`, or NULL. */
const char *name_prefix_given(struct arena *arena, const char *outer, const char *file_name,
                              const char *declared);
/* The version in a pack's file name, or NULL. */
const char *file_name_version(struct arena *arena, const char *file_name);

#endif
