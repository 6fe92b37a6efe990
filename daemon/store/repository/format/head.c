#include "daemon/store/repository/format/head.h"

#include <inttypes.h>
#include <string.h>

static const char damaged[] = "lacks a line, or has one that cannot be read";

const char *format_fault(const char *text, const char *name)
{
	const size_t length = strlen(name);
	if (strncmp(text, name, length) != 0 || strncmp(text + length, ": ", 2) != 0)
		return "is not what its name says";
	return strncmp(text + length, ": 1\n", 4) == 0 ? NULL
	                                               : "is in a newer format; upgrade packd";
}

/* The values of the lines "KEY: VALUE". Other keys are left for later releases. */
static text_list values_of(struct arena *arena, const char *text, const char *key)
{
	text_list values = { 0 };
	const size_t length = strlen(key);
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		if (strncmp(text, key, length) == 0 && strncmp(text + length, ": ", 2) == 0)
			LIST_ADD(arena, &values,
			         arena_slice(arena, text + length + 2,
			                     (size_t)(end - text) - length - 2));
	return values;
}

/* "" unless there is exactly one. */
static const char *value_of(struct arena *arena, const char *text, const char *key)
{
	const text_list values = values_of(arena, text, key);
	return values.count == 1 ? values.at[0] : "";
}

const char *head_parse(struct arena *arena, const char *text, struct head *head)
{
	const char *fault = format_fault(text, "head-format");
	if (fault)
		return fault;
	*head = (struct head){ .name = value_of(arena, text, "name"),
		               .keys_hash = value_of(arena, text, "keys-sha256"),
		               .index.hash = value_of(arena, text, "index-sha256") };
	if (!is_digest(head->keys_hash) || !is_digest(head->index.hash) ||
	    !number_parse(value_of(arena, text, "keys"), &head->keys_number) ||
	    !head->keys_number || !number_parse(value_of(arena, text, "serial"), &head->serial) ||
	    !number_parse(value_of(arena, text, "date"), &head->date) ||
	    !number_parse(value_of(arena, text, "index-size"), &head->index.size) ||
	    (values_of(arena, text, "expires").count &&
	     !number_parse(value_of(arena, text, "expires"), &head->expires)))
		return damaged;
	return head->keys_number > KEY_LIST_LIMIT ? "has more than the limit of 1,000 key lists"
	                                          : NULL;
}

void head_write(const struct head *head, struct buffer *out)
{
	buffer_printf(out,
	              "head-format: 1\nname: %s\nkeys: %" PRIu64
	              "\nkeys-sha256: %s\nserial: %" PRIu64 "\ndate: %" PRIu64 "\n",
	              head->name, head->keys_number, head->keys_hash, head->serial, head->date);
	if (head->expires)
		buffer_printf(out, "expires: %" PRIu64 "\n", head->expires);
	buffer_printf(out, "index-sha256: %s\nindex-size: %" PRIu64 "\n", head->index.hash,
	              head->index.size);
}

const char *key_list_parse(struct arena *arena, const char *text, struct key_list *list)
{
	const char *fault = format_fault(text, "keys-format");
	if (fault)
		return fault;
	*list = (struct key_list){ .previous = value_of(arena, text, "previous") };
	const text_list lines = values_of(arena, text, "key");
	LIST_EACH (line, &lines) {
		struct public_key key;
		if (!key_parse(arena, *line, &key))
			return damaged;
		LIST_ADD(arena, &list->keys, key);
	}
	return lines.count && is_digest(list->previous) &&
	                       number_parse(value_of(arena, text, "number"), &list->number)
	               ? NULL
	               : damaged;
}

void key_list_write(const struct key_list *list, struct buffer *out)
{
	buffer_printf(out, "keys-format: 1\nnumber: %" PRIu64 "\nprevious: %s\n", list->number,
	              list->previous);
	LIST_EACH (key, &list->keys)
		buffer_printf(out, "key: %s\n", key->text);
}

bool keys_include(const key_array *keys, const char *fingerprint)
{
	LIST_EACH (key, keys)
		if (strcmp(key->fingerprint, fingerprint) == 0)
			return true;
	return false;
}
