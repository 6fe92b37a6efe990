/* What overrides shows on a terminal: a line for each pack that hides something of another. */
#ifndef CLASHES_SUMMARY_H
#define CLASHES_SUMMARY_H

#include "cli/clashes/clashes.h"

/* Of all packs, or those lines that name the id `only`. Counts what each pack loses. */
void print_clash_summary(const struct clashes *clashes, const char *only);

#endif
