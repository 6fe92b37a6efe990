#include "cli/arguments.h"

#include "cli/help.h"
#include "cli/nearest.h"

#include <string.h>
#include <unistd.h>

/* Returns how many further words the flag takes. */
static size_t parse_flag(struct invocation *call, const char *word, const char *next)
{
	const bool is_long = word[1] == '-';
	const size_t length = is_long ? strcspn(word, "=") : 2;
	const enum flag_id id = flag_find(word, length);
	const bool takes_value = flags[id].value.type != VALUE_NONE, attached = word[length];
	if (!id || (attached && !takes_value)) {
		if (!call->unknown_flag)
			call->unknown_flag = word;
		return 0;
	}
	const char *value = attached ? word + length + is_long : takes_value ? next : "";
	if (!value) {
		call->unfinished = id;
		return 0;
	}
	call->flags[call->flag_count++] = (struct given_flag){ id, value };
	return takes_value && !attached;
}

struct invocation arguments_parse(char *const *words)
{
	size_t count = 0;
	while (words[count])
		count++;
	struct invocation call = { .operands = keep_array(count, sizeof *call.operands),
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
			call.name = word;
			call.command = command_find(word);
		} else {
			call.operands[call.operand_count++] = word;
		}
	}
	return call;
}

const char *flag_value(const struct invocation *call, enum flag_id id)
{
	for (size_t i = 0; i < call->flag_count; i++) {
		if (call->flags[i].id == id)
			return call->flags[i].value;
	}
	return NULL;
}

const char *first_operand(const struct invocation *call)
{
	return call->operand_count ? call->operands[0] : call->command->operands[0].fallback;
}

const char *enter_folders(const struct invocation *call)
{
	for (size_t i = 0; i < call->flag_count; i++) {
		if (call->flags[i].id == FLAG_DIRECTORY && chdir(call->flags[i].value) != 0)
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

void fail_for_command(const char *unknown)
{
	struct nearest nearest = { .word = unknown };
	for (const struct command *command = commands; command->name; command++) {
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

_Noreturn static void fail_for_flag(const struct command *command, const char *word)
{
	const size_t length = strcspn(word, "=");
	const char *name = keep_printf("%.*s", (int)length, word);
	if (word[1] == '-' && command_takes(command, flag_find(word, length)))
		fail_for_usage(command, keep_printf("%s takes no value", name));
	struct nearest nearest = { .word = name };
	for (enum flag_id id = FLAG_NONE + 1; id < FLAG_COUNT; id++) {
		if (command_takes(command, id))
			nearest_offer(&nearest, flags[id].name);
	}
	fail_for_usage(command,
	               keep_printf("%s has no flag '%s'%s", command ? command->name : "packctl",
	                           name, nearest_question(&nearest)));
}

static void check_flags(const struct invocation *call)
{
	if (call->unknown_flag)
		fail_for_flag(call->command, call->unknown_flag);
	bool seen[FLAG_COUNT] = { false };
	enum flag_id empty = call->unfinished;
	for (size_t i = 0; i < call->flag_count; i++) {
		const enum flag_id id = call->flags[i].id;
		if (!command_takes(call->command, id))
			fail_for_flag(call->command, flags[id].name);
		if (flags[id].value.type == VALUE_NONE)
			continue;
		if (seen[id] && !flags[id].value.many)
			fail_for_usage(call->command,
			               keep_printf("%s is given twice", flags[id].name));
		seen[id] = true;
		if (!*call->flags[i].value)
			empty = id;
	}
	if (empty)
		fail_for_usage(call->command,
		               keep_printf("%s needs a value: %s %s", flags[empty].name,
		                           flags[empty].name, flags[empty].value.label));
	if (seen[FLAG_ROOT] && seen[FLAG_CONFIG])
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
			                            : ""));
		if (!*word && operand->type != VALUE_ENTRY)
			fail_for_usage(command, keep_printf("%s is empty", operand->label));
		if (operand->type == VALUE_CHOICE && !is_among(word, operand->label, '|'))
			fail_for_usage(command, keep_printf("%s cannot '%s'", command->name, word));
	}
	if (call->operand_count < OPERAND_LIMIT) {
		const struct value *next = &command->operands[call->operand_count];
		if (next->label && !next->optional)
			fail_for_usage(command,
			               keep_printf("%s needs %s", command->name, next->label));
	}
	if (command->takes_program && !(call->program && *call->program))
		fail_for_usage(command, keep_printf("%s needs a program, after --", command->name));
}

void arguments_check(const struct invocation *call)
{
	/* A mistyped flag's value would pass for the command, so the flag is told first. */
	if (call->name && !call->command && !call->unknown_flag)
		fail_for_command(call->name);
	check_flags(call);
	if (call->command)
		check_operands(call);
}
