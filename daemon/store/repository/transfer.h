/* Having packctl-fetch move bytes between URLs and files. Nothing that it brings is trusted. */
#ifndef REPOSITORY_TRANSFER_H
#define REPOSITORY_TRANSFER_H

#include "daemon/store/repository/job.h"

enum transfer_kind {
	TRANSFER_GET,    /* the whole file, of at most `size` bytes */
	TRANSFER_RESUME, /* the same, after the bytes that `path` has already */
	TRANSFER_RANGE,  /* `size` bytes at `offset`, to the same place in `path` */
	TRANSFER_PUT
};

enum transfer_outcome {
	TRANSFER_PENDING,
	TRANSFER_DONE,
	TRANSFER_MISSING,
	TRANSFER_CONFLICT, /* the condition does not hold */
	TRANSFER_TOO_LARGE,
	TRANSFER_STALLED,
	TRANSFER_DISK_FAILED,
	TRANSFER_FAILED
};

struct transfer {
	enum transfer_kind kind;
	const char *url, *path;
	uint64_t offset, size;
	const char *condition; /* of a PUT: the ETag to replace, "*" to only create, or NULL */

	enum transfer_outcome outcome;
	const char *detail; /* the ETag if it is done, else the cause */
};

typedef LIST(struct transfer) transfer_list;

enum wait_policy {
	AWAIT_ALL,
	AWAIT_FIRST,    /* once one is done, the others get a moment, and may stay pending */
	STOP_AT_FAILURE /* the others may stay pending */
};

/* Runs the pending ones side by side. Their failures are their own: this fails only if the work was
 * cancelled, the disk failed, or packctl-fetch did. */
bool transfers_run(struct repo_job *job, const transfer_list *transfers, enum wait_policy policy,
                   const char *task);
/* Reads files that need no resuming, local ones too, from `url` and up to `size`. Each pending one
 * that gets done has its bytes in the buffer of the same index. */
bool transfers_read(struct repo_job *job, const transfer_list *transfers, enum wait_policy policy,
                    struct buffer **bytes);
/* The same for one. */
bool transfer_read(struct repo_job *job, struct transfer *transfer, struct buffer **bytes);
/* "URL: CAUSE". */
const char *transfer_failure(struct arena *arena, const struct transfer *transfer);

#endif
