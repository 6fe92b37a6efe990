#include "cli/core/help.h"

#include "cli/support/json.h"

#include <ctype.h>
#include <string.h>

enum {
	PAGE_WIDTH = 79,
	COMMAND_COLUMN = 13,
	FLAG_COLUMN = 23,
	EXAMPLE_COLUMN = 35,
	GROUP_WIDTH = 16
};

static const char general_usage[] = "packctl [FLAG...] COMMAND [ARGUMENT...]";

static const char *const first_steps[][2] = {
	{ "packctl list", "see which packs there are" },
	{ "packctl load net.dengine.client", "load one, with its dependencies" },
	{ "packctl order", "see what is loaded; the latest pack wins" },
	{ "packctl undo", "take the last change back" },
};

const char *usage_line(const struct command *command)
{
	struct text *line = text_create();
	text_printf(line, "packctl %s%s", command->name,
	            command->flags[0].flag ? " [FLAG...]" : "");
	for (size_t i = 0; i < OPERAND_LIMIT && command->operands[i].label; i++) {
		const struct value *operand = &command->operands[i];
		text_printf(line, operand->optional ? " [%s%s]" : " %s%s", operand->label,
		            operand->many ? "..." : "");
	}
	if (command->takes_program)
		text_add(line, command->program_is_optional ? " [-- PROGRAM...]"
		                                            : " -- PROGRAM [ARGUMENT...]");
	return line->data;
}

static void print_usage(const char *line)
{
	text_add_styled(out, BOLD, "usage:");
	text_printf(out, " %s\n", line);
}

static void print_heading(const char *title)
{
	text_add(out, "\n");
	text_add_styled(out, BOLD, title);
	text_add(out, "\n");
}

static void print_paragraph(const char *paragraph)
{
	text_add(out, "\n");
	text_add_wrapped(out, paragraph, 0, 0, PAGE_WIDTH);
	text_add(out, "\n");
}

static void print_item(const char *term, const char *meaning, size_t column)
{
	text_add(out, "  ");
	text_add_styled(out, CYAN, term);
	const bool fits = strlen(term) + 2 < column;
	text_add(out, fits ? "" : "\n");
	text_add_spaces(out, fits ? column - 2 - strlen(term) : column);
	text_add_wrapped(out, meaning, column, column, PAGE_WIDTH);
	text_add(out, "\n");
}

static void print_flag(const struct command *command, const struct flag *flag)
{
	print_item(keep_printf("%s%s%s%s%s", flag->letter ? flag->letter : "",
	                       flag->letter ? ", " : "", flag->name, flag->value.label ? " " : "",
	                       flag->value.label ? flag->value.label : ""),
	           command_flag_help(command, flag), FLAG_COLUMN);
}

static void print_first_steps(void)
{
	print_heading("Examples");
	for (size_t i = 0; i < COUNT_OF(first_steps); i++)
		print_item(first_steps[i][0], first_steps[i][1], EXAMPLE_COLUMN);
}

static void describe_flag(cJSON *list, const struct command *command, const struct flag *flag)
{
	cJSON *object = put(list, NULL, cJSON_CreateObject());
	put_text(object, "name", flag->name);
	if (flag->letter)
		put_text(object, "letter", flag->letter);
	if (flag->value.label)
		put_text(object, "value", flag->value.label);
	put_text(object, "help", command_flag_help(command, flag));
}

static void describe_command(cJSON *object, const struct command *command)
{
	put_text(object, "name", command->name);
	put_text(object, "usage", usage_line(command));
	put_text(object, "summary", command->summary);
	cJSON *list = member_array(object, "flags");
	for (const struct flag_use *use = command->flags; use->flag; use++)
		describe_flag(list, command, use->flag);
	for (const char *const *example = command->examples; *example; example++)
		put_text(member_array(object, "examples"), NULL,
		         keep_printf("packctl %s", *example));
}

static void print_description(const struct command *const *commands, const struct command *only)
{
	cJSON *object = keep_object();
	if (only) {
		describe_command(object, only);
	} else {
		cJSON *list = member_array(object, "commands");
		for (size_t i = 0; commands[i]; i++)
			describe_command(put(list, NULL, cJSON_CreateObject()), commands[i]);
		for (const struct flag *const *flag = global_flags; *flag; flag++)
			describe_flag(member_array(object, "flags"), NULL, *flag);
	}
	print_json(object);
}

static bool starts_group(const struct command *const *commands, size_t index)
{
	return !index || !commands[index] ||
	       strcmp(commands[index]->group, commands[index - 1]->group) != 0;
}

void print_overview(const struct command *const *commands)
{
	if (output_form() == FORM_JSON) {
		print_description(commands, NULL);
		return;
	}
	print_usage(general_usage);
	print_heading("Commands");
	for (size_t i = 0, column = 0; commands[i]; i++) {
		const size_t width = strlen("  ") + strlen(commands[i]->name);
		const bool is_first = starts_group(commands, i);
		if (is_first || column + width > PAGE_WIDTH) {
			text_printf(out, "%s  %-*s", i ? "\n" : "", GROUP_WIDTH,
			            is_first ? commands[i]->group : "");
			column = strlen("  ") + GROUP_WIDTH;
		}
		text_add(out, "  ");
		text_add_styled(out, CYAN, commands[i]->name);
		column += width;
	}
	text_add(out, "\n");
	print_first_steps();
	print_item("packctl help [COMMAND]", "see what each does, or its flags", EXAMPLE_COLUMN);
}

static void print_general_help(const struct command *const *commands)
{
	print_usage(general_usage);
	print_paragraph(
		"Finds packs, loads them in order with their dependencies, and serves their "
		"files. The packs are those of the nearest packd.conf, else of ./packs.");
	for (size_t i = 0; commands[i]; i++) {
		if (starts_group(commands, i))
			print_heading(commands[i]->group);
		print_item(commands[i]->name, commands[i]->summary, COMMAND_COLUMN);
	}
	print_heading("Flags, before or after any command");
	for (const struct flag *const *flag = global_flags; *flag; flag++)
		print_flag(NULL, *flag);
	print_first_steps();
	print_paragraph("Exit status: 0 done; 1 the answer is no; 2 usage; 3 refused, and nothing "
	                "changed; 4 packd or I/O failed.");
	print_paragraph("More: `packctl help COMMAND`, and `man packctl`.");
}

static void print_command_help(const struct command *command)
{
	print_usage(usage_line(command));
	print_paragraph(keep_printf("%c%s.%s%s", toupper((unsigned char)command->summary[0]),
	                            command->summary + 1, command->details ? " " : "",
	                            command->details ? command->details : ""));
	if (command->flags[0].flag)
		print_heading("Flags");
	for (const struct flag_use *use = command->flags; use->flag; use++)
		print_flag(command, use->flag);
	print_heading("Examples");
	for (const char *const *example = command->examples; *example; example++)
		text_printf(out, "  packctl %s\n", *example);
	print_paragraph("`packctl help` lists the flags that every command takes, such as --json.");
}

void print_help(const struct command *const *commands, const struct command *command)
{
	if (output_form() == FORM_JSON)
		print_description(commands, command);
	else if (command)
		print_command_help(command);
	else
		print_general_help(commands);
}

void print_version(void)
{
	text_add(out, output_form() == FORM_JSON ? "{\"version\":\"" PACK_VERSION "\"}\n"
	                                         : "packctl " PACK_VERSION "\n");
}
