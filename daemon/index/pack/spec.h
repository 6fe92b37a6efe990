/* Specs: "a.b", "a.b_1.2", "a.b>=1.2,<2", and alternatives such as "a.b | c.d". */
#ifndef PACK_SPEC_H
#define PACK_SPEC_H

#include "daemon/index/pack/name.h"
#include "daemon/index/pack/version.h"
#include "daemon/support/list.h"

enum relation { RELATION_LESS = 1, RELATION_EQUAL = 2, RELATION_GREATER = 4 };

struct bound {
	unsigned allowed; /* a set of enum relation: "!=" is LESS | GREATER */
	struct version version;
};

/* One alternative. Only a catalog can tell if "a_1" is that id or version 1 of "a", so a term has
 * both readings. */
struct term {
	struct name word;
	struct name stem;           /* the word before "_VERSION"; text is NULL if it has none */
	const struct bound *exact;  /* that VERSION */
	const struct bound *bounds; /* from operators; all must hold */
	size_t bound_count;
};

struct spec {
	const char *text; /* as written, trimmed */
	const struct term *terms;
	size_t count; /* at least 1 */
};

/* Copies what it needs into `arena`. Returns NULL, or what is wrong and how to fix it. */
const char *spec_parse(struct arena *arena, const char *text, struct spec *spec);
/* Less any " # note" at its end, which "key: text" takes for part of the text. */
char *without_comment(struct arena *arena, const char *text);
/* Also less any " // note", a final ';' or ',', and quotes of any kind around it. */
char *without_punctuation(struct arena *arena, const char *text);
/* The items of a list that was written as one text: "a, b", "<a, b>" or "[a, b]". */
text_list items_split(struct arena *arena, const char *text);
/* The same for specs, which ';', "and" and the like separate too: "a.b>=1,<2; c.d". */
text_list specs_split(struct arena *arena, const char *text);
/* "a.b c.d" is a choice, but was probably meant as both, unless it is a quoted item of a list,
 * which is how Doomsday writes a choice. Says so, or returns NULL. */
const char *spec_unmarked_choice(const struct spec *spec, bool is_list_item);
/* "a.b 1.2" is two alternatives, which nobody means. Says so, or returns NULL. */
const char *spec_stray_version(struct arena *arena, const struct spec *spec);
bool bounds_allow(const struct bound *bounds, size_t count, const struct version *version);
/* Whether one of the alternatives of `spec` is `name`, in any version. */
bool spec_names(const struct spec *spec, const struct name *name);
/* The same, in this version. No alias counts. */
bool spec_takes(const struct spec *spec, const struct name *name, const struct version *version);

#endif
