/* Writes an order's packs as one file that libpack opens with no packd. See pack-frozen(5). */
#ifndef FROZEN_FREEZE_H
#define FROZEN_FREEZE_H

#include "daemon/order/state/snapshot.h"
#include "daemon/support/report.h"

struct freeze_request {
	const struct state *order;
	const char *output; /* an absolute path */
	bool compress, dry_run;
};

struct freeze_result {
	const char *path;
	uint64_t packs, files;
	uint64_t bytes; /* of those files, unpacked */
};

/* The file is replaced whole or not at all. */
bool freeze(const struct snapshot *snapshot, const struct freeze_request *request,
            struct freeze_result *result, struct report *report);

#endif
