/* Requests to the packd of another workspace or profile. They block. */
#ifndef SERVER_OTHER_PACKD_H
#define SERVER_OTHER_PACKD_H

#include "daemon/support/report.h"
#include "libpack/common/json.h"
#include "libpack/common/workspace.h"

/* `params` is JSON. *result is in report->arena, or NULL if no packd runs there. */
bool other_packd_ask(const struct workspace *other, const char *method, const char *params,
                     const cJSON **result, struct report *report);
/* Waits a few seconds for it to end. Does nothing if none runs. */
void other_packd_stop(const struct workspace *other);

#endif
