#include "cli/commands/commands.h"
#include "cli/support/paths.h"

#include <string.h>
#include <unistd.h>

/* Rows of the screen that are kept for the command and the prompt, and for summing up the rest. */
enum { SHELL_ROWS = 3, USER_ROWS = 4, SUMMARY_ROWS = USER_ROWS + 3, FEWEST_ROWS = 16 };

/* Without its last line feed. */
static const char *whole_text(const cJSON *result)
{
	const char *text = member_text(result, "text");
	return keep_printf("%.*s", (int)strlen(text) - 1, text);
}

static size_t rows_of(const char *message)
{
	struct text *text = text_create();
	add_message(text, message, 0, terminal_width(STDOUT_FILENO));
	size_t rows = 0;
	for (const char *at = text->data; (at = strchr(at, '\n')); at++)
		rows++;
	return rows;
}

/* Its first step and its last `tail`. */
static const char *chain_text(const cJSON *chain, size_t tail)
{
	struct text *text = text_create();
	size_t left = (size_t)cJSON_GetArraySize(chain);
	unsigned long long omitted = 0;
	const cJSON *step;
	cJSON_ArrayForEach (step, chain) {
		const bool is_first = step == chain->child;
		omitted += member_count(step, "omitted");
		if (left-- > tail && !is_first) {
			omitted++;
			continue;
		}
		if (omitted)
			text_printf(text, "\n    ... %llu more ...", omitted);
		omitted = 0;
		text_add(text, is_first ? "\n  " : "\n    ");
		text_add(text, shorten_paths(member_text(step, "reason")));
	}
	return text->data;
}

/* The packs that need it directly, in the chains from `chain` on: as many as fit in `rows`. */
static const char *users_text(const cJSON *chain, bool has_more, size_t rows)
{
	const char *list = "";
	for (; chain; chain = chain->next) {
		const cJSON *user = cJSON_GetArrayItem(chain, cJSON_GetArraySize(chain) - 2);
		const char *id = member_text(user, "id");
		if (!*id || strstr(keep_printf(", %s,", list), keep_printf(", %s,", id)))
			continue;
		const char *longer = keep_printf("%s%s%s", list, *list ? ", " : "", id);
		if (rows_of(keep_printf("    through %s, ...", longer)) > rows)
			break;
		list = longer;
	}
	return *list ? keep_printf("\n    through %s%s", list, chain || has_more ? ", ..." : "")
	             : "";
}

/* Only how many there are: info has them all. */
static const char *patches_text(const cJSON *result)
{
	const int count = cJSON_GetArraySize(member(result, "patches"));
	return count ? keep_printf("\n  packd.conf makes %s to its rules",
	                           counted((unsigned)count, "change"))
	             : "";
}

/* The first chains, and who the others lead through. */
static const char *summary_text(const cJSON *result, size_t rows)
{
	const char *whole = whole_text(result);
	const char *text = keep_printf("%.*s", (int)strcspn(whole, "\n"), whole);
	const cJSON *chains = member(result, "chains"), *chain;
	uint64_t left = (uint64_t)cJSON_GetArraySize(chains) + member_count(result, "more");
	cJSON_ArrayForEach (chain, chains) {
		size_t tail = (size_t)cJSON_GetArraySize(chain);
		const char *longer;
		bool fits;
		do {
			longer = keep_printf("%s%s", text, chain_text(chain, tail));
			fits = rows_of(longer) + SUMMARY_ROWS <= rows;
		} while (!fits && chain == chains->child && --tail);
		if (!fits && chain != chains->child)
			break;
		text = longer;
		left--;
	}
	if (left)
		text = keep_printf("%s\n  and %s%s", text, counted(left, "more chain"),
		                   users_text(chain, member_count(result, "more"), USER_ROWS));
	return keep_printf("%s%s\n  try: packctl why %s | less", text, patches_text(result),
	                   keep_shell_word(member_text(result, "id")));
}

static void print_why(const struct invocation *call, const cJSON *result)
{
	(void)call;
	if (output_form() != FORM_TERMINAL) {
		add_message(out, whole_text(result), 0, SIZE_MAX);
		return;
	}
	const size_t height = terminal_height(STDOUT_FILENO);
	const size_t rows = (height < FEWEST_ROWS ? FEWEST_ROWS : height) - SHELL_ROWS;
	const char *text = shorten_paths(whole_text(result));
	add_message(out, rows_of(text) <= rows ? text : summary_text(result, rows), 0,
	            terminal_width(STDOUT_FILENO));
}

const struct command why_command = {
	.name = "why",
	.group = GROUP_EXPLAIN,
	.summary = "show the chains that keep a pack loaded",
	.details = "A terminal gets as many as fit its screen, and a count of the others.",
	.examples = { "why net.dengine.stdlib" },
	.mistaken_for = "explain rdepends",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "ID", .type = VALUE_LOADED, .param = "id" } },
	.print = print_why,
};
