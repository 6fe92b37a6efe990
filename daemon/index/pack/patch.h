/* Changes to packs' rules that a workspace makes: 'patch' and 'provided' of packd.conf(5). */
#ifndef PACK_PATCH_H
#define PACK_PATCH_H

#include "daemon/index/pack/pack.h"

#define PATCH_TYPE "patch"

/* A spec or a name in packd.conf. Its origin has an absolute file. */
struct patch_item {
	struct spec spec;
	struct origin origin;
};

typedef LIST(struct patch_item) patch_item_list;

struct patch {
	struct patch_item target;
	patch_item_list drops, aliases, rules[RULE_LOAD_BEFORE + 1];
};

struct patches {
	LIST(struct patch) blocks; /* in the order written */
	patch_item_list provided;
};

/* Reads the blocks and 'provided' from the values of the packd.conf at the absolute `path`, which
 * was read with PATCH_TYPE as its numbered type. */
struct patches patches_read(struct arena *arena, const struct info *info, const char *path,
                            problem_list *problems);
/* Whether patches_read() has dealt with the value. */
bool is_patch_value(const struct info_value *value);
struct patches patches_copy(struct arena *arena, const struct patches *patches);

static inline bool is_from_patch(const struct rule *rule)
{
	return *rule->origin.file == '/';
}

bool patch_matches(const struct patch *patch, const struct pack *pack);
/* The item of 'provided' that satisfies `spec`, or NULL. */
const struct patch_item *patches_provider(const struct patches *patches, const struct spec *spec);

/* The record from disk with `patches` applied: `pack` itself if it has just those already. A new
 * record belongs to `arena`. */
const struct pack *pack_patched(struct arena *arena, const struct patches *patches,
                                const struct pack *pack);

#endif
