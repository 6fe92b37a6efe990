/* Why the catalog has no copy for one alternative of a spec: it is unknown, invalid or missing, or
 * no version fits. */
#ifndef RESOLVE_LACK_H
#define RESOLVE_LACK_H

#include "daemon/order/resolve/puzzle.h"

struct lack {
	const char *cause;  /* a phrase */
	const char *detail; /* further lines, each after a line feed; may be "" */
	const char *remedy;
};

struct lack lack_of(const struct puzzle *puzzle, const struct clause *clause,
                    const struct term *term);

#endif
