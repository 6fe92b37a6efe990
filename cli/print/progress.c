#include "cli/print/progress.h"

#include "cli/print/output.h"
#include "cli/support/paths.h"
#include "libpack/os/clock.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, FIRST_MS = 200, PAUSE_MS = 100 };

static const char erase_line[] = "\r\033[K";
static bool shown;

static void format_meter(char *meter, size_t size, uint64_t done, uint64_t total)
{
	static const char full[BAR_WIDTH + 1] = "########################";
	if (!total) {
		snprintf(meter, size, " %llu", (unsigned long long)done);
		return;
	}
	const double share = done < total ? (double)done / (double)total : 1;
	snprintf(meter, size, " [%-*.*s] %3d%%", BAR_WIDTH, (int)(share * (int)BAR_WIDTH), full,
	         (int)(share * 100));
}

void progress_show(void *context, const char *task, uint64_t done, uint64_t total)
{
	(void)context;
	if (!terminal_is_capable(STDERR_FILENO))
		return;
	char meter[BAR_WIDTH * 2], line[1024];
	format_meter(meter, sizeof meter, done, total);
	/* The last cell stays empty, as some terminals wrap on reaching it. */
	const size_t width = terminal_width(STDERR_FILENO) - 1;
	if (width < width_of(meter))
		return;
	task = escaped(shorten_paths(task));
	const int length = snprintf(line, sizeof line, "%s%.*s%s", erase_line,
	                            (int)bytes_within(task, width - width_of(meter)), task, meter);
	if (length > 0 && (size_t)length < sizeof line)
		shown = write_whole(STDERR_FILENO, line, (size_t)length);
}

void progress_erase(void)
{
	if (terminal_is_capable(STDERR_FILENO))
		write_whole(STDERR_FILENO, erase_line, sizeof erase_line - 1);
}

void progress_clear(void)
{
	if (shown)
		progress_erase();
	shown = false;
}

bool progress_is_due(int64_t start_ms)
{
	static int64_t shown_ms;
	const int64_t now = clock_ms();
	if (now - start_ms < FIRST_MS || now - shown_ms < PAUSE_MS)
		return false;
	shown_ms = now;
	return true;
}
