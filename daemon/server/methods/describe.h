/* What the methods that show packs have in common. */
#ifndef METHODS_DESCRIBE_H
#define METHODS_DESCRIBE_H

#include "daemon/server/request.h"

/* "loaded", "available" or "invalid". */
const char *pack_state(const struct snapshot *snapshot, const struct pack *pack);
/* Adds id, version, state, title and path to the open object. */
void describe_pack(struct request *request, const struct pack *pack);
void describe_missing(struct request *request, const struct member *member);
/* "PATH:LINE: CAUSE" for an invalid pack. */
const char *invalid_text(struct arena *arena, const struct pack *pack);
/* The flat key under which a pack has `key` of the asset "asset.NAME": "NAME.key". */
const char *asset_key(struct arena *arena, const struct name *asset, const char *key);
/* The param "glob", folded; "*" if it is absent. */
const char *param_glob(struct request *request);

#endif
