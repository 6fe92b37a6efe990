/* Results that are not simply rows. */
#include "cli/commands/commands.h"
#include "cli/paths.h"

#include <string.h>
#include <unistd.h>

/* ---- One field a line ---- */

static const struct layout field_layout = {
	.columns = { { "field", COLUMN_LABEL }, { "value", COLUMN_WRAPPED | COLUMN_PATH } },
};

/* A person sees the label only on a field's first line; a script needs it on each. */
static void add_line(struct table *table, const char *field, const char *value, bool is_first)
{
	cJSON *row = keep_json(cJSON_CreateObject());
	put_text(row, "field", is_first || output_form() == FORM_PIPED ? field : "");
	put_text(row, "value", value);
	table_add(table, row);
}

/* A message's further lines each get a row. */
static void add_lines(struct table *table, const char *field, const char *value, bool is_first)
{
	for (const char *end; (end = strstr(value, "\n  ")); value = end + 1, is_first = false)
		add_line(table, field, keep_printf("%.*s", (int)(end - value), value), is_first);
	add_line(table, field, value, is_first);
}

static const char *value_text(const cJSON *value)
{
	if (cJSON_IsString(value))
		return value->valuestring;
	struct text *text = text_create();
	const cJSON *part;
	if (cJSON_IsObject(value)) {
		cJSON_ArrayForEach (part, value) {
			text_add(text, cJSON_IsString(part) ? part->valuestring : "");
			text_add(text, part->next ? "  " : "");
		}
	} else if (value && !cJSON_IsNull(value)) {
		text_add_json(text, value);
	}
	return text->data;
}

/* Leaves out what is absent or empty. */
static void add_fields(struct table *table, const cJSON *result, const char *const *fields)
{
	for (; *fields; fields++) {
		const cJSON *value = member(result, *fields), *item;
		if (cJSON_IsArray(value)) {
			cJSON_ArrayForEach (item, value)
				add_lines(table, *fields, value_text(item), item == value->child);
		} else if (*value_text(value)) {
			add_line(table, *fields, value_text(value), true);
		}
	}
}

void print_info(const struct invocation *call, const cJSON *result)
{
	(void)call;
	static const char *const fields[] = {
		"id",         "version",    "title",  "state",     "path",      "license",
		"author",     "contact",    "notes",  "tags",      "aliases",   "assets",
		"requires",   "recommends", "extras", "conflicts", "loadAfter", "loadBefore",
		"importPath", "nested",     NULL,
	};
	struct table *table = table_open(&field_layout);
	add_fields(table, result, fields);
	if (cJSON_GetArraySize(member(result, "copies")) > 1)
		add_fields(table, result, (const char *const[]){ "copies", NULL });
	add_fields(table, result, (const char *const[]){ "problems", NULL });
	table_close(table, NULL);
}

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
	static const char *const kinds[] = { "loaded", "held", "missing", "invalid" };
	struct text *text = text_create();
	text_add(text, keep_printf("%s found", value_text(member(result, "packs"))));
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (!i || member_count(result, kinds[i]))
			text_add(text, keep_printf(", %s %s", value_text(member(result, kinds[i])),
			                           kinds[i]));
	}
	return text->data;
}

void print_status(const struct invocation *call, const cJSON *result)
{
	(void)call;
	struct table *table = table_open(&field_layout);
	const cJSON *field;
	if (output_form() == FORM_PIPED) {
		cJSON_ArrayForEach (field, result) {
			if (strcmp(field->string, "notices") != 0)
				add_fields(table, result,
				           (const char *const[]){ field->string, NULL });
		}
	} else {
		add_fields(table, result,
		           (const char *const[]){ "config", "roots", "profile", NULL });
		add_line(table, "packs", pack_counts(result), true);
		add_line(table, "packd",
		         keep_printf("%s, pid %s, up %s, %s", member_text(result, "version"),
		                     value_text(member(result, "pid")),
		                     duration_text(member_count(result, "uptime")),
		                     counted(member_count(result, "clients"), "client")),
		         true);
		add_fields(table, result,
		           (const char *const[]){ "watching", "cache", "state", "socket", "links",
		                                  "problems", NULL });
	}
	table_close(table, NULL);
}

/* ---- The rest ---- */

void print_meta(const struct invocation *call, const cJSON *result)
{
	static const struct layout value_alone = { "values", .columns = { { "value", 0 } } };
	const cJSON *values = member(result, "values");
	/* A KEY may also name a block, and then its values need their keys. */
	const bool is_one = call->operand_count > 1 && cJSON_GetArraySize(values) == 1 &&
	                    strlen(member_text(values->child, "key")) <= strlen(call->operands[1]);
	print_rows(is_one ? &value_alone : &call->command->layout, result);
}

void print_provides(const struct invocation *call, const cJSON *result)
{
	static const struct layout id_alone = { .columns = { { "id", 0 } } };
	print_rows(flag_value(call, FLAG_ALL) ? &call->command->layout : &id_alone, result);
}

void print_graph(const struct invocation *call, const cJSON *result)
{
	(void)call;
	text_add_escaped(out, member_text(result, "text"), ESCAPE_IN_LINES);
}

void print_why(const struct invocation *call, const cJSON *result)
{
	(void)call;
	const char *text = member_text(result, "text");
	text = keep_printf("%.*s", (int)strlen(text) - 1, text);
	if (output_form() == FORM_TERMINAL)
		add_message(out, shorten_paths(text), 0, terminal_width(STDOUT_FILENO));
	else
		add_message(out, text, 0, SIZE_MAX);
}

static void print_problem(const cJSON *problem)
{
	const char *severity = member_text(problem, "severity");
	const char *file = escaped(shorten_paths(member_text(problem, "file")));
	const unsigned long long line = member_count(problem, "line");
	text_add_styled(out, BOLD,
	                line ? keep_printf("%s:%llu:", file, line) : keep_printf("%s:", file));
	text_add(out, " ");
	text_add_styled(out, strcmp(severity, "error") == 0 ? RED : YELLOW,
	                keep_printf("%s:", escaped(severity)));
	text_add(out, " ");
	add_message(out, shorten_paths(member_text(problem, "message")), 0, SIZE_MAX);
}

void print_problems(const struct invocation *call, const cJSON *result)
{
	(void)call;
	const cJSON *problem;
	cJSON_ArrayForEach (problem, member(result, "problems")) {
		print_problem(problem);
		if (!output_flush_if_full())
			return;
	}
	const uint64_t errors = member_count(result, "errors");
	const uint64_t warnings = member_count(result, "warnings");
	remark(keep_printf("checked %s: %s", counted(member_count(result, "packs"), "pack"),
	                   errors || warnings ? keep_printf("%s, %s", counted(errors, "error"),
	                                                    counted(warnings, "warning"))
	                                      : "no problems"));
}

void print_rescan(const struct invocation *call, const cJSON *result)
{
	(void)call;
	remark(keep_printf("found %s", counted(member_count(result, "packs"), "pack")));
}
