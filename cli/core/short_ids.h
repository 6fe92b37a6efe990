/* Letting the last parts of an id stand for it, in the commands whose description says so. */
#ifndef CORE_SHORT_IDS_H
#define CORE_SHORT_IDS_H

#include "cli/core/arguments.h"

/* Puts whole ids into the operands and flags that name packs, and says which. Ends the program if a
 * word could mean several. */
void short_ids_expand(const struct invocation *call);

#endif
