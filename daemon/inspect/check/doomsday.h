/* What the parts of check_doomsday() share. */
#ifndef CHECK_DOOMSDAY_H
#define CHECK_DOOMSDAY_H

#include "daemon/inspect/check/checker.h"

struct doomsday_check {
	const char *checked_zip; /* the path of the last pack whose ZIP was looked at */
	size_t checked_zip_depth;
};

/* Rules that Doomsday cannot follow. */
void check_doomsday_rules(struct checker *checker, const struct pack *pack, struct arena *scratch);

#endif
