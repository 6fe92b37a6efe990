/* A publisher's edit of a repository, in a folder or on S3. All other files are written first, and
 * the head last, under a lock or by a conditional PUT. */
#ifndef REPOSITORY_DRAFT_H
#define REPOSITORY_DRAFT_H

#include "daemon/store/repository/format/chain.h"
#include "daemon/store/repository/format/lookup.h"
#include "daemon/store/repository/place.h"
#include "daemon/store/repository/publisher.h"

struct draft {
	struct repo_job *job;
	const struct publisher *publisher;
	struct public_key signer;
	bool is_new; /* there is no repository yet */

	/* As they are now. */
	struct head head;
	key_chain chain;
	struct lookup index;

	/* For the edit to change. Each starts as it is now. */
	key_array keys;
	struct buffer *text; /* of the index; `index` points into it, so an edit makes a new one */
	upload_list uploads;
	bool renews; /* sign a new head even if nothing else differs */
};

/* An edit is run again, on a new draft, if another publisher got there first. */
typedef bool draft_edit(struct draft *draft, void *context);

enum draft_mode { DRAFT_CREATE, DRAFT_CHANGE };

bool draft_commit(struct repo_job *job, const struct publisher *publisher, enum draft_mode mode,
                  draft_edit *edit, void *context);
/* Reads a .pub file's line, or fails the report. */
bool draft_key(const char *line, struct public_key *key, struct report *report);

#endif
