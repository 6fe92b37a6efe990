#include "libpack/common/error.h"

#include "libpack/common/unicode.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void mark_cut(pack_error *error)
{
	const size_t end = utf8_cut(error->message, sizeof error->message - sizeof "...");
	memcpy(error->message + end, "...", sizeof "...");
}

VPRINTF_LIKE(4)
static void fill(pack_error *error, int code, const char *cause, const char *format,
                 va_list arguments)
{
	/* Formatted aside, so that the old message may be one of the arguments. */
	char text[sizeof error->message + 1];
	if (vsnprintf(text, sizeof text, format, arguments) < 0)
		text[0] = '\0';
	error->code = code;
	const int length = snprintf(error->message, sizeof error->message, "%s%s%s", text,
	                            *cause ? ": " : "", cause);
	if (length >= (int)sizeof error->message)
		mark_cut(error);
}

void error_format(pack_error *error, int code, const char *format, ...)
{
	if (!error)
		return;
	va_list arguments;
	va_start(arguments, format);
	fill(error, code, "", format, arguments);
	va_end(arguments);
}

void error_format_errno(pack_error *error, const char *format, ...)
{
	if (!error)
		return;
	const int cause = errno;
	va_list arguments;
	va_start(arguments, format);
	fill(error, cause == ENOMEM ? PACK_ERROR_MEMORY : PACK_ERROR_IO, strerror(cause), format,
	     arguments);
	va_end(arguments);
	errno = cause;
}
