/* What a spec means in a catalog. */
#ifndef STATE_MATCH_H
#define STATE_MATCH_H

#include "daemon/order/state/state.h"

enum { MOST_NAMED = 8 }; /* in a message, before "and N more" */

/* The reading of one alternative: an id, an id with its version, or an alias. */
struct reading {
	const struct term *term;
	const struct name *name;
	struct pack_run
		packs; /* all that have the name, whatever their version; invalid ones too */
	bool is_alias, is_exact;
};

struct reading term_read(const struct catalog *catalog, const struct term *term);
/* Whether the reading allows the version of `pack`, which is one of its packs. */
bool reading_allows(const struct reading *reading, const struct pack *pack);
/* An invalid copy that may be what was meant, or NULL. */
const struct pack *reading_invalid_copy(const struct reading *reading);
/* The versions that there are, for a message. */
const char *reading_versions(struct arena *arena, const struct reading *reading);

bool spec_allows(const struct catalog *catalog, const struct spec *spec, const struct pack *pack);
/* The same for the text of a spec. One that cannot be read allows nothing. */
bool text_allows(struct arena *arena, const struct catalog *catalog, const char *text,
                 const struct pack *pack);
/* Whether `spec` is the id and no more. */
bool spec_is_id(const struct spec *spec, const struct name *id);
/* The spec of just this id, whatever its characters. */
struct spec spec_of_id(struct arena *arena, const struct name *id);
/* "My Mod" is no spec of the pack of that name, yet whoever writes it must learn why the pack is
 * invalid. Returns a spec that does name it, or NULL if `text` is no such id. */
const struct spec *spec_of_misnamed(struct arena *arena, const struct catalog *catalog,
                                    const char *text);
/* Parses a spec that came with a request; a fault is one of usage. */
bool spec_read(const struct catalog *catalog, const char *text, struct spec *spec,
               struct report *report);

/* What to say of a name that no pack on disk has: it is missing from `order`, or unknown. */
const char *why_absent(struct arena *arena, const struct catalog *catalog,
                       const struct state *order, const struct name *name);

/* "ID VERSION", or the id of a pack that has no version. */
const char *pack_label(struct arena *arena, const struct pack *pack);

#endif
