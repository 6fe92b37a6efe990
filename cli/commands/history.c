#include "cli/commands/commands.h"

#include <time.h>

/* In the user's time zone; a time of another year gives only its date. */
static const char *short_time(const char *utc)
{
	struct tm then = { 0 }, today;
	const time_t now = time(NULL);
	const time_t seconds = strptime(utc, "%Y-%m-%dT%H:%M:%SZ", &then) ? timegm(&then) : -1;
	char text[32];
	if (seconds == -1 || !localtime_r(&seconds, &then) || !localtime_r(&now, &today))
		return utc;
	const size_t length = then.tm_year == today.tm_year
	                              ? strftime(text, sizeof text, "%b %d %H:%M", &then)
	                              : strftime(text, sizeof text, "%Y-%m-%d", &then);
	return length ? keep_printf("%s", text) : utc;
}

/* "+3 -1 ~2" */
static const char *changes_text(const cJSON *step)
{
	static const char *const keys[] = { "added", "dropped", "moved" };
	const char *text = "";
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (member_count(step, keys[i]))
			text = keep_printf("%s%s%c%llu", text, *text ? " " : "", "+-~"[i],
			                   (unsigned long long)member_count(step, keys[i]));
	return text;
}

/* A terminal gets narrower columns, which leave room for the command. */
static void print_history(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout narrow = {
		.columns = { { "#", COLUMN_NUMBER },
		             { "time", 0 },
		             { "packs", 0 },
		             { "command", COLUMN_CUT } },
		.headed = true,
	};
	const cJSON *steps = member(result, "history"), *step;
	if (output_form() != FORM_TERMINAL || !cJSON_GetArraySize(steps)) {
		print_rows(&call->command->layout, result);
		return;
	}
	struct table *table = table_open(&narrow);
	cJSON_ArrayForEach (step, steps) {
		cJSON *row = keep_object();
		put_count(row, "#", member_count(step, "number"));
		put_text(row, "time", short_time(member_text(step, "time")));
		put_text(row, "packs", changes_text(step));
		put_text(row, "command", member_text(step, "command"));
		table_add(table, row);
	}
	table_close(table, NULL);
}

const struct command history_command = {
	.name = "history",
	.group = GROUP_ORDER,
	.summary = "list the last 100 changes, oldest first",
	.examples = { "history" },
	.mistaken_for = "log",
	.layout = { .rows = "history",
	            .columns = { { "number", 0 },
	                         { "time", 0 },
	                         { "command", 0 },
	                         { "added", 0 },
	                         { "dropped", 0 },
	                         { "moved", 0 } },
	            .empty = "there are no changes to undo" },
	.print = print_history,
};
