/* Versions: an optional 'v', up to four numbers and an optional label: 1.2, 1.2-rc1, 2.7b. */
#ifndef PACK_VERSION_H
#define PACK_VERSION_H

#include <stdbool.h>
#include <stdint.h>

struct version {
	uint64_t numbers[4];
	const char *label; /* points into the parsed text; NULL if none */
};

/* False, with version 0, if `text` as a whole is no version. */
bool version_parse(const char *text, struct version *version);
/* Whether it is one whose label, if any, follows a '-'. Only those are sure to be versions at the
 * end of a file name: "tex_2k" may be an id. */
bool version_is_plain(const char *text);
/* For an Info: the leading numbers count, after any "version" or "ver", and any rest is a label. */
bool version_parse_loosely(const char *text, struct version *version);
/* Negative, 0 or positive. A label only breaks ties, and none beats any. */
int version_compare(const struct version *a, const struct version *b);
/* The same, but a bound without a label ignores labels. */
int version_compare_to_bound(const struct version *version, const struct version *bound);

#endif
