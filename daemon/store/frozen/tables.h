/* The tables of a frozen file. Nothing in them depends on where or in what form the packs were. */
#ifndef FROZEN_TABLES_H
#define FROZEN_TABLES_H

#include "daemon/index/archive/listing.h"
#include "daemon/order/state/snapshot.h"
#include "libpack/view/frozen_format.h"

struct frozen_tables;

/* Lasts as long as report->arena. The others fail that report. */
struct frozen_tables *tables_create(struct report *report);
/* Adds the next pack of the order. `stored` has where each of its files is in the frozen file. */
bool tables_add(struct frozen_tables *tables, const struct listing *listing,
                const struct zip_entry *stored);
/* The bytes, or NULL. `packs` are those that were added, and `snapshot` has them loaded. The
 * header gets the places of the arrays. */
const struct buffer *tables_finish(struct frozen_tables *tables, const pack_array *packs,
                                   const struct snapshot *snapshot, struct frozen_header *header);

#endif
