/* What a piece of work has to tell the person who asked for it: a failure, notices, progress. */
#ifndef SUPPORT_REPORT_H
#define SUPPORT_REPORT_H

#include "daemon/support/list.h"

struct report {
	struct arena *arena; /* holds the texts; also the work's scratch memory */
	int code;            /* an enum pack_code */
	/* Of any length: what is wrong, then indented lines on why and what to do. */
	const char *message;
	text_list notices;
	/* May be NULL. Returns false if nobody waits for the result any more. */
	bool (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
	void *context;
};

/* One for a trial or another thread, that shows its progress in the same place. */
static inline struct report report_for_thread(const struct report *outer, struct arena *arena)
{
	return (struct report){ arena, .progress = outer->progress, .context = outer->context };
}

PRINTF_LIKE(3) void report_format(struct report *report, int code, const char *format, ...);
PRINTF_LIKE(2) void report_format_errno(struct report *report, const char *format, ...);
/* These return false, like error_set() and error_errno(). */
#define report_fail(report, code, ...) (report_format(report, code, __VA_ARGS__), failure())
#define report_errno(report, ...) (report_format_errno(report, __VA_ARGS__), failure())
#define report_error(report, error) report_fail(report, (error)->code, "%s", (error)->message)

PRINTF_LIKE(2) void report_notice(struct report *report, const char *format, ...);
/* Cheap enough to call for every block. False, with the report failed, means give up. An empty
 * `task` only asks that, and shows nothing. */
bool report_progress(struct report *report, const char *task, uint64_t done, uint64_t total);

/* For a caller with no arena: runs `work` in an attempt(), with a report that is freed after it. */
bool attempt_with_report(bool (*work)(void *context, struct report *report), void *context,
                         pack_error *error);

#endif
