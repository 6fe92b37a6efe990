/* What the methods that use repositories have in common. */
#ifndef METHODS_REPO_JOB_H
#define METHODS_REPO_JOB_H

#include "daemon/server/request.h"
#include "daemon/store/repository/client.h"

/* clang-format off */
#define JOB_PARAMS \
	{ "agent", PARAM_TEXT, false }, { "cache", PARAM_TEXT, false }, { "seen", PARAM_TEXT, false }, \
	{ "offline", PARAM_FLAG, false }, { "dry_run", PARAM_FLAG, false }, { 0 }
/* clang-format on */

/* From those params. */
struct repo_job *param_job(struct request *request);
/* Adds "packs". */
void describe_listed(struct request *request, const listed_array *packs);

#endif
