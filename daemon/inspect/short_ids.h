/* The last parts of an id, standing for all of it: "cacodemon" for "org.sea.monsters.cacodemon". */
#ifndef INSPECT_SHORT_IDS_H
#define INSPECT_SHORT_IDS_H

#include "daemon/order/state/snapshot.h"

struct short_id {
	const char *word;
	text_list ids; /* that end in it, sorted; at least one */
};

typedef LIST(struct short_id) short_id_list;

/* The packs that count first. The others count only if none of those ends so. */
enum id_scope {
	SCOPE_ANY,
	SCOPE_LOADED,   /* then the disabled */
	SCOPE_DISABLED, /* then the loaded */
	SCOPE_GIVEN     /* the ids in `given`, and no others */
};

struct id_search {
	struct arena *arena;
	const struct snapshot *snapshot;
	enum id_scope scope;
	text_list given;
	short_id_list found;
};

/* The spec `text`, with the whole id for each word that ends exactly one. A name that something has
 * stays, and so does a text that is no spec. Adds the words that end any id to search->found. */
const char *short_ids_expand(struct id_search *search, const char *text);

#endif
