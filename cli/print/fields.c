#include "cli/print/fields.h"

#include "cli/support/json.h"

#include <string.h>

struct table *fields_open(void)
{
	static const struct table_layout layout = {
		.columns = { { "field", COLUMN_LABEL }, { "value", COLUMN_WRAPPED | COLUMN_PATH } },
	};
	return table_open(&layout);
}

/* A person sees the label only on a field's first line; a script needs it on each. */
static void add_line(struct table *table, const char *field, const char *value, bool is_first)
{
	cJSON *row = keep_object();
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

void fields_add_text(struct table *table, const char *field, const char *value)
{
	add_line(table, field, value, true);
}

const char *field_text(const cJSON *value)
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

void fields_add(struct table *table, const cJSON *result, const char *const *fields)
{
	for (; *fields; fields++) {
		const cJSON *value = member(result, *fields), *item;
		if (cJSON_IsArray(value)) {
			cJSON_ArrayForEach (item, value)
				add_lines(table, *fields, field_text(item), item == value->child);
		} else if (*field_text(value)) {
			add_line(table, *fields, field_text(value), true);
		}
	}
}
