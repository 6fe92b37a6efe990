#include "cli/commands/commands.h"
#include "cli/support/paths.h"

#include <string.h>
#include <unistd.h>

static void print_why(const struct invocation *call, const cJSON *result)
{
	(void)call;
	const char *text = member_text(result, "text");
	text = keep_printf("%.*s", (int)strlen(text) - 1, text);
	if (output_form() == FORM_TERMINAL)
		add_message(out, shorten_paths(text), 0, terminal_width(STDOUT_FILENO));
	else
		add_message(out, text, 0, SIZE_MAX);
}

const struct command why_command = {
	.name = "why",
	.group = GROUP_EXPLAIN,
	.summary = "show the chains that keep a pack loaded",
	.examples = { "why net.dengine.stdlib" },
	.mistaken_for = "explain rdepends",
	.operands = { { .label = "ID", .type = VALUE_LOADED, .param = "id" } },
	.print = print_why,
};
