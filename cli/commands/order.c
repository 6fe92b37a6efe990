#include "cli/clashes/mod_list.h"
#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/run/real_paths.h"

#include <string.h>

static const struct flag flag_list = {
	.name = "--list",
	.value = { .param = "as_list" },
	.help = "print a list that gives this same order from nothing",
};

static const struct flag flag_format = {
	.name = "--format",
	.value = { .label = "TEXT", .type = VALUE_TEXT },
	.help = "print TEXT for each pack, with {id}, {version} and {path} filled in",
};

static const char *format_pack(const char *format, const cJSON *pack, bool is_raw)
{
	struct text *line = text_create();
	for (const char *at = format; *at;) {
		const size_t length = *at == '{' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
		if (!length || at[length + 1] != '}') {
			text_add_bytes(line, at++, 1);
			continue;
		}
		const char *key = keep_printf("%.*s", (int)length, at + 1);
		const bool is_path = strcmp(key, "path") == 0;
		if (!is_path && strcmp(key, "id") != 0 && strcmp(key, "version") != 0)
			fail(PACK_ERROR_USAGE,
			     "--format does not know {%s}\n  try: {id}, {version} or {path}", key);
		const char *value = is_path ? member_bytes(pack, key) : member_text(pack, key);
		text_add(line, is_raw ? value : escaped(value));
		at += length + 2;
	}
	return line->data;
}

static int run_on_terminal(const struct invocation *call)
{
	cJSON *params = params_of(call);
	const bool is_present = !member(params, "specs") && !member(params, "list");
	pack_client *client = session_open(call);
	const cJSON *result = session_call_preferring(client, "order", params, "members");
	if (!cJSON_GetArraySize(member(result, "members")))
		return print_result(call, result);
	/* Counting needs the view, which would wait for those archives. */
	const bool is_reading = cJSON_IsTrue(member(result, "reading"));
	print_mod_list(client, member(result, "members"), is_present && !is_reading);
	if (is_present && is_reading)
		notice("files are not counted while packd is still reading a large archive");
	print_notices(member(result, "notices"));
	return STATUS_DONE;
}

static void print_order(const struct invocation *call, const cJSON *result)
{
	if (flag_value(call, &flag_list))
		text_add_escaped(out, member_text(result, "text"), ESCAPE_IN_LINES);
	else
		print_rows(&call->command->layout, result);
}

static int run_order(const struct invocation *call)
{
	const char *format = flag_value(call, &flag_format);
	const bool nul = flag_value(call, &flag_null), is_json = output_form() == FORM_JSON;
	if (flag_value(call, &flag_list) && (format || nul))
		fail_for_usage(call->command, "--list does not go with --format or -0");
	if (flag_value(call, &flag_list))
		return run_plain(call);
	if (!format && !nul)
		return output_form() == FORM_TERMINAL ? run_on_terminal(call) : run_plain(call);
	format = format ? format : "{id}";
	format_pack(format, NULL, true); /* a mistake shows even if nothing is loaded */
	cJSON *params = params_of(call), *result = keep_object();
	cJSON *lines = member_array(result, "order");
	const cJSON *packs = real_packs(session_open(call), params, strstr(format, "{path}"), NULL);
	const cJSON *each;
	cJSON_ArrayForEach (each, packs) {
		const char *line = format_pack(format, each, nul || is_json);
		if (is_json) {
			put_text(lines, NULL, line);
		} else {
			text_add(out, line);
			text_add_bytes(out, nul ? "\0" : "\n", 1);
		}
	}
	return is_json ? print_result(call, result) : STATUS_DONE;
}

const struct command order_command = {
	.name = "order",
	.group = GROUP_ORDER,
	.summary = "print the load order, earliest first",
	.details = "A terminal also gets each pack's place and version, why it is there, and how "
		   "many files it wins and loses. With specs or a list, it prints the order that "
		   "those would give from nothing, "
		   "and changes nothing.",
	.examples = { "order", "order net.dengine.client", "order --list > order.txt",
	              "order --format '{id} {path}'" },
	.mistaken_for = "loaded resolve",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "SPEC",
	                .type = VALUE_PACK,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_file, NULL },
	           { &flag_list, NULL },
	           { &flag_format, NULL },
	           { &flag_null, NULL } },
	.layout = { .rows = "order",
	            .columns = { { "id", 0 } },
	            .empty = "nothing is loaded\n  try: packctl list, then packctl load ID" },
	.print = print_order,
	.run = run_order,
};
