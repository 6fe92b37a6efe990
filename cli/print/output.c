#include "cli/print/output.h"

#include "cli/print/progress.h"
#include "cli/support/json.h"
#include "cli/support/paths.h"
#include "libpack/common/io.h"
#include "libpack/common/protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FLUSH_SIZE = 64 << 10, USUAL_WIDTH = 80, USUAL_HEIGHT = 24, LONG_RUN = 6, SHOWN_OF_RUN = 2 };

struct text *out;
static enum form form;
static int write_failure; /* an errno */

static void do_nothing(int signal_number)
{
	(void)signal_number;
}

bool terminal_is_capable(int fd)
{
	const char *kind = getenv("TERM");
	return !(kind && strcmp(kind, "dumb") == 0) && isatty(fd);
}

static bool wants_colours(int fd)
{
	const char *no_colour = getenv("NO_COLOR");
	return !(no_colour && *no_colour) && terminal_is_capable(fd);
}

void output_open(bool json)
{
	if (!occupy_standard_descriptors())
		_exit(STATUS_FAILED);
	/* A handler, because SIG_IGN would be passed on to the programs that we start. */
	const struct sigaction ignore = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };
	sigaction(SIGPIPE, &ignore, NULL);
	sigaction(SIGXFSZ, &ignore, NULL);
	form = json ? FORM_JSON : isatty(STDOUT_FILENO) ? FORM_TERMINAL : FORM_PIPED;
	out = text_create();
	out->colours = form == FORM_TERMINAL && wants_colours(STDOUT_FILENO);
}

enum form output_form(void)
{
	return form;
}

size_t terminal_width(int fd)
{
	struct winsize size;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

size_t terminal_height(int fd)
{
	struct winsize size;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

bool write_whole(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = write(fd, (const char *)bytes + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN || poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1) < 0)
			return false;
	}
	return true;
}

bool output_flush(void)
{
	progress_clear();
	if (!write_failure && !write_whole(STDOUT_FILENO, out->data, out->length))
		write_failure = errno;
	text_clear(out);
	return !write_failure;
}

bool output_flush_if_full(void)
{
	/* A JSON value is held back whole, so that an error can still take its place. */
	return form != FORM_JSON && out->length >= FLUSH_SIZE ? output_flush() : !write_failure;
}

void print_json(const cJSON *value)
{
	text_add_json(out, value);
	text_add(out, "\n");
}

/* Adds a "try:" line. Its command is never wrapped, so that it can be copied. */
static void add_fix(struct text *text, const char *fix, size_t indent, size_t width)
{
	const char *rest = fix;
	while (*rest && !(strchr(",;", *rest) && rest[1] == ' '))
		rest++;
	const char *command = keep_printf("%.*s", (int)(rest - fix), fix);
	text_add_spaces(text, indent);
	text_add_styled(text, GREEN, "try:");
	text_add(text, command);
	text_add_wrapped(text, rest, indent + strlen("try:") + width_of(command), indent + 2,
	                 width);
}

static void add_message_line(struct text *text, const char *line, size_t column, size_t width)
{
	const size_t indent = strspn(line, " ");
	if (starts_with(line + indent, "try: "))
		add_fix(text, line + indent + strlen("try:"), indent, width);
	else
		text_add_wrapped(text, line, column, indent + 2, width);
	text_add(text, "\n");
}

void add_message(struct text *text, const char *message, size_t column, size_t width)
{
	for (char *line = keep_printf("%s", message); line; column = 0) {
		char *end = strstr(line, "\n  ");
		if (end)
			*end++ = '\0';
		add_message_line(text, escaped(line), column, width);
		line = end;
	}
}

static void print_message(enum style style, const char *label, const char *message)
{
	const bool for_person = isatty(STDERR_FILENO);
	const size_t width = for_person ? terminal_width(STDERR_FILENO) : SIZE_MAX;
	struct text *text = text_create();
	text->colours = wants_colours(STDERR_FILENO);
	text_add_styled(text, style, label);
	add_message(text, for_person ? shorten_paths(message) : message, strlen(label), width);
	if (form != FORM_JSON)
		output_flush();
	progress_clear();
	write_whole(STDERR_FILENO, text->data, text->length);
}

void notice(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = keep_vprintf(format, arguments);
	va_end(arguments);
	print_message(CYAN, "note: ", message);
}

/* Whether two texts differ only in words that have a dot, as ids and paths do. */
static bool are_alike(const char *a, const char *b)
{
	while (*a && *b) {
		const size_t a_length = strcspn(a, " "), b_length = strcspn(b, " ");
		if ((a_length != b_length || memcmp(a, b, a_length) != 0) &&
		    !(memchr(a, '.', a_length) && memchr(b, '.', b_length)))
			return false;
		a += a_length + strspn(a + a_length, " ");
		b += b_length + strspn(b + b_length, " ");
	}
	return !*a && !*b;
}

/* How many notices, from `first` on, say the same of other packs. */
static size_t run_length(const cJSON *first)
{
	size_t length = 1;
	for (const cJSON *next = first->next;
	     cJSON_IsString(next) && are_alike(first->valuestring, next->valuestring);
	     next = next->next)
		length++;
	return length;
}

/* On a terminal, a long run of them would push the answer off the screen. */
void print_notices(const cJSON *notices)
{
	const bool folds = form == FORM_TERMINAL && isatty(STDERR_FILENO);
	for (const cJSON *each = notices ? notices->child : NULL; each;) {
		const size_t length = folds && cJSON_IsString(each) ? run_length(each) : 1;
		const size_t shown = length < LONG_RUN ? length : SHOWN_OF_RUN;
		for (size_t i = 0; i < length && each; i++, each = each->next)
			if (i < shown && cJSON_IsString(each))
				print_message(CYAN, "note: ", each->valuestring);
		if (shown < length)
			notice("and %zu more like these", length - shown);
	}
}

void remark(const char *line)
{
	if (form == FORM_TERMINAL)
		print_message(PLAIN, "", line);
}

int status_of(int code)
{
	if (code >= PACK_ERROR_NOT_FOUND && code <= PACK_ERROR_IO)
		return code;
	return code == PACK_ERROR_NO_WORKSPACE || code == RPC_INVALID_PARAMS ? STATUS_USAGE
	                                                                     : STATUS_FAILED;
}

void print_failure(int code, const char *message, const cJSON *data)
{
	if (form != FORM_JSON || !isatty(STDOUT_FILENO))
		print_message(RED, "packctl: ", message);
	if (form != FORM_JSON)
		return;
	cJSON *value = keep_object();
	cJSON *error = put(value, "error", cJSON_CreateObject());
	put(error, "code", cJSON_CreateNumber(code));
	put_text(error, "message", message);
	if (data)
		put(error, "data", cJSON_Duplicate(data, true));
	text_clear(out);
	print_json(value);
}

void fail(int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = keep_vprintf(format, arguments);
	va_end(arguments);
	print_failure(code, message, NULL);
	finish(status_of(code));
}

void fail_with(const pack_error *error)
{
	fail(error->code, "%s", error->message);
}

int print_out_of_memory(void)
{
	static const char plain[] = "packctl: out of memory\n";
	static const char json[] = "{\"error\":{\"code\":7,\"message\":\"out of memory\"}}\n";
	progress_clear();
	write_whole(STDERR_FILENO, plain, sizeof plain - 1);
	if (form == FORM_JSON)
		write_whole(STDOUT_FILENO, json, sizeof json - 1);
	return STATUS_FAILED;
}

void finish(int status)
{
	/* A reader that closes the pipe early, as `head` does, is no failure; nor is a signal. */
	if (!output_flush() && write_failure != EPIPE && write_failure != EINTR) {
		print_message(RED, "packctl: ",
		              keep_printf("cannot write the output: %s", strerror(write_failure)));
		status = STATUS_FAILED;
	}
	memory_release();
	exit(status);
}
