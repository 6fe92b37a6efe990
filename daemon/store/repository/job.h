/* What one request to a repository works with. */
#ifndef REPOSITORY_JOB_H
#define REPOSITORY_JOB_H

#include "daemon/support/report.h"

struct repo_job {
	struct report *report;
	/* The socket of the client's agent, or NULL. Files that only this request needs go beside
	 * it. */
	const char *agent;
	const char *cache, *seen_folder; /* folders, which need not exist */
	const char *state_folder;        /* the workspace's */
	const char *receipts;            /* their folder */
	unsigned formats;                /* that it reads */
	bool offline, dry_run;

	int *fetcher; /* the connection to packctl-fetch, once there is one */
	unsigned temporary_count;
};

#endif
