/* Checking whatever a person names: packs, folders, archives, Infos, settings, lists and locks. */
#ifndef CHECK_TARGETS_H
#define CHECK_TARGETS_H

#include "daemon/inspect/check/check.h"
#include "daemon/order/state/snapshot.h"

struct check_result {
	finding_list findings;
	size_t packs, errors, warnings;
};

/* A target is an absolute path, a spec or a glob. None means the whole workspace. */
bool check_targets(const struct snapshot *snapshot, const text_list *asked,
                   struct check_result *result, struct report *report);

#endif
