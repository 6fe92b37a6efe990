#include "daemon/support/report.h"

#include <errno.h>
#include <string.h>

void report_format(struct report *report, int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	report->message = arena_vprintf(report->arena, format, arguments);
	va_end(arguments);
	report->code = code;
}

void report_format_errno(struct report *report, const char *format, ...)
{
	const int cause = errno;
	va_list arguments;
	va_start(arguments, format);
	const char *what = arena_vprintf(report->arena, format, arguments);
	va_end(arguments);
	report_format(report, cause == ENOMEM ? PACK_ERROR_MEMORY : PACK_ERROR_IO, "%s: %s", what,
	              strerror(cause));
}

void report_notice(struct report *report, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *notice = arena_vprintf(report->arena, format, arguments);
	va_end(arguments);
	LIST_ADD(report->arena, &report->notices, notice);
}

bool report_progress(struct report *report, const char *task, uint64_t done, uint64_t total)
{
	return !report->progress || report->progress(report->context, task, done, total) ||
	       report_fail(report, PACK_ERROR_IO, "%s was cancelled; nothing was changed",
	                   *task ? task : "the request");
}

struct reported_work {
	bool (*work)(void *context, struct report *report);
	void *context;
	struct report report;
	bool ok;
};

static void run_reported(void *context)
{
	struct reported_work *run = context;
	run->ok = run->work(run->context, &run->report);
}

bool attempt_with_report(bool (*work)(void *context, struct report *report), void *context,
                         pack_error *error)
{
	struct arena arena = { 0 };
	struct reported_work run = { work, context, { .arena = &arena }, false };
	if (!attempt(run_reported, &run))
		error_memory(error);
	else if (!run.ok)
		error_format(error, run.report.code, "%s", run.report.message);
	arena_free(&arena);
	return run.ok;
}
