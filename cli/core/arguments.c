#include "cli/core/arguments.h"

#include "cli/core/help.h"
#include "cli/support/nearest.h"

#include <string.h>
#include <unistd.h>

enum { MOST_DIGITS = 9 };

const struct flag *flag_find(const struct invocation *call, const char *spelling, size_t length)
{
	const struct flag *flag = command_find_flag(call->command, spelling, length);
	for (const struct command *const *other = call->commands; !flag && *other; other++)
		flag = command_find_flag(*other, spelling, length);
	return flag;
}

/* Flags that came before the command's name may have been taken for another command's. */
static void set_command(struct invocation *call, const char *name)
{
	call->name = name;
	call->command = command_find(call->commands, name);
	for (struct given_flag *given = call->flags; given < call->flags + call->flag_count;
	     given++)
		given->flag = flag_find(call, given->flag->name, strlen(given->flag->name));
}

/* Returns how many further words the flag takes. */
static size_t parse_flag(struct invocation *call, const char *word, const char *next)
{
	const bool is_long = word[1] == '-';
	const size_t length = is_long ? strcspn(word, "=") : 2;
	const struct flag *flag = flag_find(call, word, length);
	const bool takes_value = flag && flag->value.type != VALUE_NONE, attached = word[length];
	if (!flag || (attached && !takes_value)) {
		if (!call->unknown_flag)
			call->unknown_flag = word;
		return 0;
	}
	const char *value = attached ? word + length + is_long : takes_value ? next : "";
	if (!value) {
		call->unfinished = flag;
		return 0;
	}
	call->flags[call->flag_count++] = (struct given_flag){ flag, value };
	return takes_value && !attached;
}

struct invocation arguments_parse(const struct command *const *commands, char *const *words)
{
	size_t count = 0;
	while (words[count])
		count++;
	struct invocation call = { .commands = commands,
		                   .operands = keep_array(count, sizeof *call.operands),
		                   .flags = keep_array(count, sizeof *call.flags) };
	for (size_t i = 0; i < count && !call.program; i++) {
		const char *word = words[i];
		if (!call.flags_ended && strcmp(word, "--") == 0) {
			call.flags_ended = true;
			if (call.command && call.command->takes_program)
				call.program = words + i + 1;
		} else if (!call.flags_ended && word[0] == '-' && word[1]) {
			i += parse_flag(&call, word, words[i + 1]);
		} else if (!call.name) {
			set_command(&call, word);
		} else {
			call.operands[call.operand_count++] = word;
		}
	}
	return call;
}

static const struct given_flag *first_given(const struct invocation *call, const struct flag *flag)
{
	for (size_t i = 0; i < call->flag_count; i++) {
		if (call->flags[i].flag == flag)
			return &call->flags[i];
	}
	return NULL;
}

const char *flag_value(const struct invocation *call, const struct flag *flag)
{
	const struct given_flag *given = first_given(call, flag);
	return given ? given->value : NULL;
}

const char *first_operand(const struct invocation *call)
{
	return call->operand_count ? call->operands[0] : call->command->operands[0].fallback;
}

const char *enter_folders(const struct invocation *call)
{
	for (size_t i = 0; i < call->flag_count; i++) {
		if (call->flags[i].flag == &flag_directory && chdir(call->flags[i].value) != 0)
			return call->flags[i].value;
	}
	return NULL;
}

/* Whether `word` is one of `words`, which have `separator` between them. */
static bool is_among(const char *word, const char *words, char separator)
{
	return !strchr(word, separator) &&
	       strstr(keep_printf("%c%s%c", separator, words, separator),
	              keep_printf("%c%s%c", separator, word, separator));
}

void fail_for_command(const struct command *const *commands, const char *unknown)
{
	struct nearest nearest = { .word = unknown };
	for (const struct command *command; (command = *commands); commands++) {
		if (command->mistaken_for && is_among(unknown, command->mistaken_for, ' '))
			nearest_add(&nearest, command->name, 0);
		else
			nearest_offer(&nearest, command->name);
	}
	if (strcmp(unknown, "version") == 0)
		nearest_add(&nearest, "--version", 0);
	fail(PACK_ERROR_USAGE, "there is no command '%s'%s\n  try: packctl help", unknown,
	     nearest_question(&nearest));
}

void fail_for_usage(const struct command *command, const char *fault)
{
	if (!command)
		fail(PACK_ERROR_USAGE, "%s\n  try: packctl help", fault);
	fail(PACK_ERROR_USAGE, "%s\n  usage: %s\n  try: packctl help %s", fault,
	     usage_line(command), command->name);
}

/* " -a -n" for "-an"; NULL unless each letter is a flag of the command. */
static const char *split_letters(const struct command *command, const char *word)
{
	const char *flags = "";
	for (word++; *word; word++) {
		const struct flag *flag = command_find_flag(command, (char[]){ '-', *word }, 2);
		if (!flag)
			return NULL;
		flags = keep_printf("%s %s", flags, flag->letter);
	}
	return flags;
}

_Noreturn static void fail_for_flag(const struct command *command, const char *word)
{
	const size_t length = strcspn(word, "=");
	const char *name = keep_printf("%.*s", (int)length, word);
	if (word[1] == '-' && command_find_flag(command, word, length))
		fail_for_usage(command, keep_printf("%s takes no value", name));
	const char *letters = split_letters(command, word);
	if (letters)
		fail_for_usage(command,
		               keep_printf("short flags cannot be joined; write%s", letters));
	struct nearest nearest = { .word = name };
	for (size_t i = 0; command_flag(command, i); i++)
		nearest_offer(&nearest, command_flag(command, i)->name);
	fail_for_usage(command,
	               keep_printf("%s has no flag '%s'%s", command ? command->name : "packctl",
	                           name, nearest_question(&nearest)));
}

_Noreturn static void fail_for_action(const struct command *command, const char *choices,
                                      const char *word)
{
	struct nearest nearest = { .word = word };
	for (char *rest = keep_printf("%s", choices); rest;)
		nearest_offer(&nearest, strsep(&rest, "|"));
	fail_for_usage(command, keep_printf("%s has no action '%s'%s", command->name, word,
	                                    nearest_question(&nearest)));
}

static void check_count(const struct command *command, const struct value *value, const char *word)
{
	if (value->type == VALUE_COUNT &&
	    (word[strspn(word, "0123456789")] || strlen(word) > MOST_DIGITS))
		fail_for_usage(command, keep_printf("%s is a number of up to %d digits, not '%s'",
		                                    value->label, MOST_DIGITS, word));
}

static void check_flags(const struct invocation *call)
{
	if (call->unknown_flag)
		fail_for_flag(call->command, call->unknown_flag);
	const struct flag *empty = call->unfinished;
	for (size_t i = 0; i < call->flag_count; i++) {
		const struct flag *flag = call->flags[i].flag;
		if (command_find_flag(call->command, flag->name, strlen(flag->name)) != flag)
			fail_for_flag(call->command, flag->name);
		if (flag->value.type == VALUE_NONE)
			continue;
		if (!flag->value.many && first_given(call, flag) != &call->flags[i])
			fail_for_usage(call->command, keep_printf("%s is given twice", flag->name));
		if (!*call->flags[i].value)
			empty = flag;
		check_count(call->command, &flag->value, call->flags[i].value);
	}
	if (empty)
		fail_for_usage(call->command, keep_printf("%s needs a value: %s %s", empty->name,
		                                          empty->name, empty->value.label));
	if (flag_value(call, &flag_root) && flag_value(call, &flag_config))
		fail(PACK_ERROR_USAGE, "--root and --config each name a workspace\n"
		                       "  try: giving only one of them");
}

static void check_operands(const struct invocation *call)
{
	const struct command *command = call->command;
	for (size_t i = 0; i < call->operand_count; i++) {
		const struct value *operand = command_operand(command, i);
		const char *word = call->operands[i];
		if (!operand)
			fail_for_usage(
				command,
				keep_printf("'%s' is one argument too many%s", word,
			                    i && strcmp(command->operands[0].label, "GLOB") == 0
			                            ? "; quote a GLOB to keep it from the shell"
			                    : command->takes_program && !call->program
			                            ? "; a program goes after --"
			                            : ""));
		if (!*word && operand->type != VALUE_ENTRY)
			fail_for_usage(command, keep_printf("%s is empty", operand->label));
		check_count(command, operand, word);
		if (operand->type == VALUE_CHOICE && !is_among(word, operand->label, '|'))
			fail_for_action(command, operand->label, word);
	}
	if (call->operand_count < OPERAND_LIMIT) {
		const struct value *next = &command->operands[call->operand_count];
		if (next->label && !next->optional)
			fail_for_usage(command,
			               keep_printf("%s needs %s", command->name, next->label));
	}
	if (command->takes_program && !command->program_is_optional &&
	    !(call->program && *call->program))
		fail_for_usage(command, keep_printf("%s needs a program, after --", command->name));
}

void arguments_check(const struct invocation *call)
{
	/* A mistyped flag's value would be taken for the command, so report the flag first. */
	if (call->name && !call->command && !call->unknown_flag)
		fail_for_command(call->commands, call->name);
	check_flags(call);
	if (call->command)
		check_operands(call);
}

void action_check(const struct invocation *call, const struct action *action)
{
	const struct command *command = call->command;
	const size_t count = call->operand_count - 1;
	if (count < action->least || count > action->most)
		fail_for_usage(command, keep_printf("%s %s takes %s", command->name, action->name,
		                                    action->usage));
	for (const struct flag_use *use = command->flags; use->flag; use++) {
		const struct flag *const *own = action->flags;
		while (*own && *own != use->flag)
			own++;
		if (!*own && flag_value(call, use->flag))
			fail_for_usage(command, keep_printf("%s %s has no flag '%s'", command->name,
			                                    action->name, use->flag->name));
	}
}
