/* What the parts of check_doomsday() share. */
#ifndef CHECK_DOOMSDAY_H
#define CHECK_DOOMSDAY_H

#include "daemon/inspect/check/checker.h"
#include "daemon/support/map.h"

struct doomsday_check {
	struct map load_states;  /* by a pack's path, an enum load_state */
	const char *checked_zip; /* the path of the last pack whose ZIP was looked at */
	size_t checked_zip_depth;
};

#define DOOMSDAY_WARN(checker, pack, origin, ...) \
	checker_add(checker, pack, origin, VERDICT_WARNING, __VA_ARGS__)

/* Rules that Doomsday cannot follow. */
void check_doomsday_rules(struct checker *checker, const struct pack *pack, struct arena *scratch);

#endif
