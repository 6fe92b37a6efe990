#include "daemon/store/disk/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char format_line[] = "packd moves 1\n";

void journal_write(const struct disk_step *steps, size_t count, struct buffer *out)
{
	buffer_add_text(out, format_line);
	for (const struct disk_step *step = steps; count--; step++) {
		buffer_printf(out, "%c %" PRIu64 " %" PRIu64 " %" PRId64, (int)step->kind,
		              step->moved.inode, step->moved.size, step->moved.modified_ns);
		buffer_add(out, "", 1);
		buffer_add(out, step->from, strlen(step->from) + 1);
		buffer_add(out, step->to, strlen(step->to) + 1);
	}
}

static bool take_field(const char **at, const char *end, const char **field)
{
	const char *nul = memchr(*at, '\0', (size_t)(end - *at));
	if (!nul)
		return false;
	*field = *at;
	*at = nul + 1;
	return true;
}

static bool parse_head(const char *head, struct disk_step *step)
{
	step->kind = (enum disk_action) * head;
	if (step->kind != DISK_FOLDER && step->kind != DISK_LINK && step->kind != DISK_MOVE &&
	    step->kind != DISK_EXCHANGE && step->kind != DISK_COPY)
		return false;
	char *rest;
	step->moved.inode = strtoull(head + 1, &rest, 10);
	step->moved.size = strtoull(rest, &rest, 10);
	step->moved.modified_ns = strtoll(rest, &rest, 10);
	return !*rest;
}

bool journal_parse(const char *bytes, size_t size, struct moves *moves)
{
	const size_t start = strlen(format_line);
	if (size < start || memcmp(bytes, format_line, start) != 0)
		return false;
	for (const char *at = bytes + start, *end = bytes + size; at < end;) {
		struct disk_step step = { 0 };
		const char *head;
		if (!take_field(&at, end, &head) || !take_field(&at, end, &step.from) ||
		    !take_field(&at, end, &step.to) || !parse_head(head, &step) || *step.to != '/')
			return false;
		LIST_ADD(moves->report->arena, &moves->steps, step);
	}
	return true;
}
