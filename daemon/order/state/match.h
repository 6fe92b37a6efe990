/* What a spec means in a catalog. */
#ifndef STATE_MATCH_H
#define STATE_MATCH_H

#include "daemon/order/state/state.h"

/* What one alternative stands for: an id, an id with its version, or an alias. */
struct match {
	const struct term *term;
	const struct name *name;
	struct pack_run packs; /* all that have the name, in any version; invalid ones too */
	bool is_alias, is_exact;
};

struct match term_match(const struct catalog *catalog, const struct term *term);
/* The name in the term, as written but less any version. */
const struct name *term_name(const struct catalog *catalog, const struct term *term);
/* Whether the match allows the version of `pack`, which is one of its packs. */
bool match_allows(const struct match *match, const struct pack *pack);
/* An invalid copy that may be what was meant, or NULL. */
const struct pack *match_invalid_copy(const struct match *match);

/* The valid copies that satisfy `spec`, the preferred first. */
pack_array spec_candidates(struct arena *arena, const struct catalog *catalog,
                           const struct spec *spec);
bool spec_allows(const struct catalog *catalog, const struct spec *spec, const struct pack *pack);
/* The same for the text of a spec. One that cannot be read allows nothing. */
bool text_allows(struct arena *arena, const struct catalog *catalog, const char *text,
                 const struct pack *pack);
/* For a conflict with what the game provides, that item of packd.conf; else NULL. */
const struct patch_item *conflict_with_game(const struct catalog *catalog, const struct rule *rule);
/* "ID=VERSION", also where the version cannot be read as it is written. */
const char *exact_spec(struct arena *arena, const struct pack *pack);
/* Whether `spec` is the id and no more. */
bool spec_is_id(const struct spec *spec, const struct name *id);
/* The spec of just this id, whatever its characters. */
struct spec spec_of_id(struct arena *arena, const struct name *id);
/* "My Mod" is no spec of the pack of that name, yet whoever writes it must learn why the pack is
 * invalid. Returns a spec that does name it, or NULL if `text` is no such id. */
const struct spec *spec_of_misnamed(struct arena *arena, const struct catalog *catalog,
                                    const char *text);

#endif
