/* A load order, and why each pack is in it. */
#ifndef RESOLVE_STATE_H
#define RESOLVE_STATE_H

#include "daemon/catalog/catalog.h"

/* A spec that somebody asked for, with the choices that went with it. */
struct want {
	const char *spec;
	text_list with, without;
	bool no_recommends;
};

/* A dependency as it was resolved: the member that keeps this one loaded. */
struct need {
	enum rule_kind kind; /* requires, recommends or extras */
	const char *spec;
	uint32_t member; /* an index into the same state */
};

struct member {
	struct name id;
	const char *version;     /* as written; this and `source` are from when it was loaded */
	const char *source;      /* the path of that copy */
	LIST(struct want) wants; /* none if it is only a dependency */
	LIST(struct need) needs;
	bool held;               /* there only for a hold, and so in no saved state */
	const struct pack *pack; /* the copy that serves now; NULL if it is missing */
};

struct state {
	LIST(struct member) members; /* earliest first */
};

/* A want that lasts only as long as its holder. */
struct hold {
	struct want want;
	bool last;          /* goes after the saved packs, instead of before them */
	const char *holder; /* for messages: "process 412", "/games/packd.conf" */
};

typedef LIST(struct hold) hold_list;

/* Copies `state` wholly into `arena`, with each member's `pack` taken from `catalog`: the copy at
 * its source, else another that fits, else NULL. Never solves. */
struct state state_bind(struct arena *arena, const struct state *state,
                        const struct catalog *catalog);
/* Whether saving one or the other would give the same file. */
bool state_same(const struct state *a, const struct state *b);

/* The state as the lines of a saved file, and back. Parsing gives members without packs; a text
 * that it cannot accept fails as PACK_ERROR_DAMAGED. */
void state_write(const struct state *state, struct buffer *out);
bool state_parse(const char *text, size_t size, struct state *state, struct report *report);

#endif
