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
