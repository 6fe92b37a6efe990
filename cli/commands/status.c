#include "cli/commands/commands.h"
#include "cli/print/fields.h"

#include <string.h>

static const char *duration_text(uint64_t seconds)
{
	if (seconds < 120)
		return counted(seconds, "second");
	if (seconds < 2 * 3600)
		return counted(seconds / 60, "minute");
	return seconds < 2 * 86400 ? counted(seconds / 3600, "hour")
	                           : counted(seconds / 86400, "day");
}

/* "12 found, 7 loaded, 1 missing" */
static const char *pack_counts(const cJSON *result)
{
	static const char *const kinds[] = { "loaded", "held", "disabled", "missing", "invalid" };
	struct text *text = text_create();
	text_printf(text, "%s found", field_text(member(result, "packs")));
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (!i || member_count(result, kinds[i]))
			text_printf(text, ", %s %s", field_text(member(result, kinds[i])),
			            kinds[i]);
	}
	return text->data;
}

static void print_status(const struct invocation *call, const cJSON *result)
{
	(void)call;
	struct table *table = fields_open();
	const cJSON *field;
	if (output_form() == FORM_PIPED) {
		cJSON_ArrayForEach (field, result) {
			if (strcmp(field->string, "notices") != 0)
				fields_add(table, result,
				           (const char *const[]){ field->string, NULL });
		}
	} else {
		fields_add(table, result,
		           (const char *const[]){ "config", "roots", "profile", NULL });
		fields_add_text(table, "packs", pack_counts(result));
		fields_add(table, result, (const char *const[]){ "bisect", NULL });
		fields_add_text(table, "packd",
		                keep_printf("%s, pid %s, up %s, %s", member_text(result, "version"),
		                            field_text(member(result, "pid")),
		                            duration_text(member_count(result, "uptime")),
		                            counted(member_count(result, "clients"), "client")));
		fields_add(table, result,
		           (const char *const[]){ "watching", "cache", "state", "socket", "links",
		                                  "problems", NULL });
	}
	table_close(table, NULL);
}

const struct command status_command = {
	.name = "status",
	.group = GROUP_DAEMON,
	.summary = "show the workspace, its packd and anything that is wrong",
	.details = "Like other commands, it starts packd if none runs.",
	.examples = { "status", "status --json | jq .pid" },
	.mistaken_for = "start",
	.print = print_status,
};
