#include "daemon/support/log.h"

#include "libpack/common/io.h"
#include "libpack/common/unicode.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGE_ROOM = 2048, FILE_LIMIT = 1 << 20 };

static enum log_level detail = LOG_LEVEL_WARNING;
static bool to_journal, in_colour;
static char file_path[PATH_MAX];

/* systemd names the stream that leads to journald, which tells it from a redirection. */
static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	char ours[48];
	if (!stream || fstat(STDERR_FILENO, &status) != 0)
		return false;
	snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return strcmp(stream, ours) == 0;
}

void log_open(enum log_level most_detail)
{
	const char *no_colour = getenv("NO_COLOR");
	detail = most_detail;
	to_journal = stderr_is_journal();
	in_colour = isatty(STDERR_FILENO) && !(no_colour && *no_colour);
}

static void open_file(void)
{
	const int fd =
		open(file_path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0 || dup2(fd, STDERR_FILENO) < 0)
		file_path[0] = '\0';
	close_quietly(fd);
}

void log_to_file(const char *path)
{
	snprintf(file_path, sizeof file_path, "%s", path);
	open_file();
	log_rotate();
}

void log_rotate(void)
{
	char old_path[PATH_MAX + sizeof ".old"];
	struct stat status;
	if (!file_path[0] || fstat(STDERR_FILENO, &status) != 0 || status.st_size < FILE_LIMIT)
		return;
	snprintf(old_path, sizeof old_path, "%s.old", file_path);
	if (rename(file_path, old_path) == 0)
		open_file();
}

static size_t put_prefix(char *line, size_t room, enum log_level level)
{
	if (to_journal)
		return (size_t)snprintf(line, room, "<%d>", level);
	const time_t now = time(NULL);
	struct tm parts;
	size_t length = gmtime_r(&now, &parts) ? strftime(line, room, "%FT%TZ ", &parts) : 0;
	if (level > LOG_LEVEL_WARNING)
		return length;
	const char *colour = level == LOG_LEVEL_ERROR ? "\033[31m" : "\033[33m";
	return length + (size_t)snprintf(line + length, room - length, "%s%s:%s ",
	                                 in_colour ? colour : "",
	                                 level == LOG_LEVEL_ERROR ? "error" : "warning",
	                                 in_colour ? "\033[0m" : "");
}

void log_message(enum log_level level, const char *format, ...)
{
	if (level > detail)
		return;
	char text[MESSAGE_ROOM], line[MESSAGE_ROOM * 4 + 64];
	va_list arguments;
	va_start(arguments, format);
	const int formatted = vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	size_t length = put_prefix(line, sizeof line, level);
	for (const char *at = text; formatted > 0 && *at;) {
		int32_t character;
		const size_t size = utf8_next(at, strnlen(at, 4), &character);
		if (*at == '\n') {
			at += strspn(at, "\n ");
			length += (size_t)sprintf(line + length, "; ");
		} else if (!size || character < 0x20 || (character >= 0x7f && character < 0xa0)) {
			length += (size_t)sprintf(line + length, "\\x%02x", (unsigned char)*at++);
		} else {
			memcpy(line + length, at, size);
			length += size;
			at += size;
		}
	}
	line[length++] = '\n';
	/* A log that cannot be written has nowhere to say so. */
	write_all(STDERR_FILENO, line, length);
}
