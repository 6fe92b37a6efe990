#include "daemon/engine/state_file.h"

#include "libpack/common/json.h"
#include "libpack/common/unicode.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>

#define TRAILER_FORMAT "{\"crc32\":\"%08" PRIx32 "\"}\n"

enum { TRAILER_SIZE = sizeof "{\"crc32\":\"01234567\"}\n" - 1, COMMAND_LIMIT = 400 };

static void write_command(struct buffer *out, const char *command)
{
	char shortened[COMMAND_LIMIT + sizeof "..."];
	if (strlen(command) > COMMAND_LIMIT) {
		const int length = (int)utf8_cut(command, COMMAND_LIMIT);
		snprintf(shortened, sizeof shortened, "%.*s...", length, command);
		command = shortened;
	}
	json_text(out, "command", command);
}

void state_file_write(const struct history_entry *entry, const struct state *state,
                      struct buffer *out)
{
	json_object(out, NULL);
	json_integer(out, "format", state_has_disabled(state) ? STATE_FORMAT : 1);
	json_integer(out, "number", (int64_t)entry->number);
	json_integer(out, "time", (int64_t)entry->time);
	write_command(out, entry->command);
	json_integer(out, "added", (int64_t)entry->added);
	json_integer(out, "dropped", (int64_t)entry->dropped);
	json_integer(out, "moved", (int64_t)entry->moved);
	buffer_add_text(out, "}\n");
	state_write(state, out);
	const char *text = buffer_text(out);
	buffer_printf(out, TRAILER_FORMAT, libdeflate_crc32(0, text, out->length));
}

bool state_file_parse_header(const char *text, size_t size, struct history_entry *entry,
                             struct report *report)
{
	const char *end = size ? memchr(text, '\n', size) : NULL;
	pack_error error;
	cJSON *header = json_parse(text, end ? (size_t)(end - text) : size, &error);
	if (!header && error.code == PACK_ERROR_MEMORY)
		out_of_memory();
	arena_defer(report->arena, json_delete, header);
	const uint64_t format = json_get_count(header, "format", 0);
	if (format > STATE_FORMAT)
		return report_fail(report, PACK_ERROR_VERSION,
		                   "it has format %" PRIu64 ", and this packd knows only %d",
		                   format, STATE_FORMAT);
	*entry = (struct history_entry){
		json_get_count(header, "number", 0),  json_get_count(header, "time", 0),
		json_get_text(header, "command"),     json_get_count(header, "added", 0),
		json_get_count(header, "dropped", 0), json_get_count(header, "moved", 0)
	};
	return (end && format && entry->command) ||
	       report_fail(report, PACK_ERROR_DAMAGED, "its first line is not a state's header");
}

bool state_file_parse(const char *text, size_t size, struct history_entry *entry,
                      struct state *state, struct report *report)
{
	if (!state_file_parse_header(text, size, entry, report))
		return false;
	const size_t start = (size_t)((const char *)memchr(text, '\n', size) - text) + 1;
	if (size - start < TRAILER_SIZE)
		return report_fail(report, PACK_ERROR_DAMAGED, "it is cut short");
	const size_t end = size - TRAILER_SIZE;
	char trailer[TRAILER_SIZE + 1];
	snprintf(trailer, sizeof trailer, TRAILER_FORMAT, libdeflate_crc32(0, text, end));
	if (memcmp(text + end, trailer, TRAILER_SIZE) != 0)
		return report_fail(report, PACK_ERROR_DAMAGED, "its checksum does not match");
	return state_parse(text + start, end - start, state, report);
}
