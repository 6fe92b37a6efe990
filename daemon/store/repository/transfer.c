#include "daemon/store/repository/transfer.h"

#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/url.h"
#include "libpack/common/io.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GRACE_MS = 1000 };

struct run {
	struct repo_job *job;
	const transfer_list *transfers;
	enum wait_policy policy;
	size_t pending;
	uint64_t moved, total;
	int64_t deadline;        /* 0 if there is none */
	bool has_stalled;        /* so packctl-fetch has requests that are no longer wanted */
	const char *start_error; /* what the agent said instead of starting packctl-fetch */
};

static void write_requests(struct run *run, struct buffer *out)
{
	static const char *const verbs[] = { "get", "resume", "range", "put" };
	LIST_EACH (each, run->transfers) {
		if (each->outcome)
			continue;
		buffer_printf(out, "%td%c%s%c%s%c%s%c%" PRIu64 "%c%" PRIu64 "%c%s%c",
		              each - run->transfers->at, 0, verbs[each->kind], 0, each->url, 0,
		              each->path, 0, each->offset, 0, each->size, 0,
		              each->condition ? each->condition : "", 0);
		run->pending++;
		run->total += each->kind == TRANSFER_GET ? 0 : each->size;
	}
	buffer_check(out);
}

static void conclude(struct run *run, struct transfer *transfer, enum transfer_outcome outcome,
                     const char *detail)
{
	transfer->outcome = outcome;
	transfer->detail = arena_text(run->job->report->arena, detail);
	run->pending--;
	if (outcome == TRANSFER_DISK_FAILED ||
	    (outcome != TRANSFER_DONE && run->policy == STOP_AT_FAILURE))
		run->deadline = clock_ms();
	else if (outcome == TRANSFER_DONE && run->policy == AWAIT_FIRST && !run->deadline)
		run->deadline = clock_ms() + GRACE_MS;
}

/* A line is "NUMBER WORD DETAIL". */
static void take_answer(struct run *run, char *line)
{
	static const char *const words[] = { "moved", "done",    "missing", "conflict",
		                             "large", "stalled", "disk" };
	char *word;
	const size_t number = strtoul(line, &word, 10);
	char *detail = word > line && *word ? strchr(++word, ' ') : NULL;
	if (!detail || number >= run->transfers->count) {
		run->start_error = arena_text(run->job->report->arena, line);
		return;
	}
	*detail++ = '\0';
	struct transfer *transfer = &run->transfers->at[number];
	size_t outcome = 0;
	while (outcome < COUNT_OF(words) && strcmp(words[outcome], word) != 0)
		outcome++;
	if (outcome == TRANSFER_PENDING)
		run->moved += strtoull(detail, NULL, 10);
	else if (!transfer->outcome)
		conclude(run, transfer, (enum transfer_outcome)outcome, detail);
	if (outcome != TRANSFER_STALLED)
		return;
	/* Otherwise each file that is queued for that server would wait as long again. */
	run->has_stalled = true;
	LIST_EACH (other, run->transfers)
		if (!other->outcome && run->policy != AWAIT_FIRST &&
		    url_same_host(other->url, transfer->url))
			conclude(run, other, TRANSFER_STALLED, detail);
}

static bool await_answers(struct run *run, const struct buffer *requests, const char *task)
{
	struct repo_job *job = run->job;
	struct buffer *in = arena_buffer(job->report->arena);
	size_t sent = 0;
	if (!job->fetcher && !(job->fetcher = agent_connect(job, "fetch")))
		return false;
	while (run->pending && !run->has_stalled &&
	       !(run->deadline && clock_ms() >= run->deadline)) {
		if (!agent_exchange(*job->fetcher, requests, &sent, in))
			return report_fail(job->report, PACK_ERROR_IO, "%s",
			                   run->start_error ? run->start_error
			                                    : "packctl-fetch ended unexpectedly");
		size_t taken = 0;
		for (char *end; in->length && (end = strchr(in->data + taken, '\n'));
		     taken = (size_t)(end - in->data) + 1) {
			*end = '\0';
			take_answer(run, in->data + taken);
		}
		if (taken)
			buffer_drop_front(in, taken);
		if (!report_progress(job->report, task, run->moved, run->total))
			return false;
	}
	if (run->pending || run->has_stalled) {
		agent_hang_up(job->fetcher);
		job->fetcher = NULL;
	}
	return true;
}

bool transfers_run(struct repo_job *job, const transfer_list *transfers, enum wait_policy policy,
                   const char *task)
{
	struct run run = { job, transfers, policy, .has_stalled = true };
	LIST_EACH (each, transfers) {
		if (job->offline && !each->outcome) {
			each->outcome = TRANSFER_FAILED;
			each->detail = "it is not in the cache, and --offline allows no download";
		}
	}
	while (run.has_stalled && !run.deadline) {
		struct buffer *requests = arena_buffer(job->report->arena);
		run = (struct run){ job, transfers, .policy = policy };
		write_requests(&run, requests);
		if (run.pending && !await_answers(&run, requests, task))
			return false;
	}
	LIST_EACH (each, transfers)
		if (each->outcome == TRANSFER_DISK_FAILED)
			return report_fail(job->report, PACK_ERROR_IO,
			                   "cannot write %s: %s\n  try: make room there, or set "
			                   "PACK_CACHE to another folder",
			                   each->path, each->detail);
	return true;
}

static void read_local(struct transfer *transfer, const char *path, struct buffer *bytes)
{
	transfer->outcome = TRANSFER_DONE;
	if (read_file(AT_FDCWD, path, 0, (size_t)transfer->size, bytes, NULL))
		return;
	if (errno == ENOMEM)
		out_of_memory();
	transfer->outcome = errno == ENOENT  ? TRANSFER_MISSING
	                    : errno == EFBIG ? TRANSFER_TOO_LARGE
	                                     : TRANSFER_FAILED;
	transfer->detail = strerror(errno);
}

bool transfers_read(struct repo_job *job, const transfer_list *transfers, enum wait_policy policy,
                    struct buffer **bytes)
{
	struct arena *arena = job->report->arena;
	for (size_t i = 0; i < transfers->count; i++) {
		struct transfer *each = &transfers->at[i];
		if (each->outcome)
			continue;
		bytes[i] = arena_buffer(arena);
		if (url_is_local(each->url))
			read_local(each, each->url, bytes[i]);
		else if (!job->offline && !(each->path = agent_temporary(job)))
			return false;
	}
	if (!transfers_run(job, transfers, policy, "asking the repository"))
		return false;
	for (size_t i = 0; i < transfers->count; i++) {
		struct transfer *each = &transfers->at[i];
		if (each->outcome == TRANSFER_DONE && each->path)
			read_local(each, each->path, bytes[i]);
		if (each->outcome == TRANSFER_TOO_LARGE)
			each->detail = arena_printf(
				arena, "it is larger than the limit of %" PRIu64 " MiB",
				each->size >> 20);
		each->path = NULL;
	}
	return true;
}

bool transfer_read(struct repo_job *job, struct transfer *transfer, struct buffer **bytes)
{
	return transfers_read(job, &(transfer_list){ transfer, 1, 1 }, AWAIT_ALL, bytes);
}

const char *transfer_failure(struct arena *arena, const struct transfer *transfer)
{
	return arena_printf(arena, "%s: %s", url_shown(arena, transfer->url),
	                    transfer->outcome ? transfer->detail : "it has not answered");
}
