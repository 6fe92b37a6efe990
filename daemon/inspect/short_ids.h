/* The last parts of an id, standing for all of it: "cacodemon" for "org.sea.monsters.cacodemon". */
#ifndef INSPECT_SHORT_IDS_H
#define INSPECT_SHORT_IDS_H

#include "daemon/order/state/snapshot.h"

struct short_id {
	const char *word;
	text_list ids; /* that end in it, sorted; at least one */
};

typedef LIST(struct short_id) short_id_list;

struct id_search {
	struct arena *arena;
	const struct snapshot *snapshot;
	bool prefers_loaded; /* other packs count only if none in the order ends so */
	short_id_list found;
};

/* The spec `text`, with the whole id for each word that ends exactly one. A name that something has
 * stays, and so does a text that is no spec. Adds the words that end any id to search->found. */
const char *short_ids_expand(struct id_search *search, const char *text);

#endif
