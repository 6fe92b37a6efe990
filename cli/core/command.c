#include "cli/core/command.h"

#include <string.h>

const struct command *command_find(const struct command *const *table, const char *name)
{
	while (*table && strcmp((*table)->name, name) != 0)
		table++;
	return *table;
}

const struct flag *command_flag(const struct command *command, size_t index)
{
	for (const struct flag *const *global = global_flags; *global; global++, index--) {
		if (!index)
			return *global;
	}
	return command && index < FLAG_USE_LIMIT ? command->flags[index].flag : NULL;
}

static bool is_spelled(const char *name, const char *spelling, size_t length)
{
	return name && strncmp(name, spelling, length) == 0 && !name[length];
}

const struct flag *command_find_flag(const struct command *command, const char *spelling,
                                     size_t length)
{
	/* The last, so that a command's own flag hides a global one: `publish --version 1.2`. */
	const struct flag *flag, *found = NULL;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		if (is_spelled(flag->name, spelling, length) ||
		    is_spelled(flag->letter, spelling, length))
			found = flag;
	}
	return found;
}

const char *command_flag_help(const struct command *command, const struct flag *flag)
{
	for (size_t i = 0; command && command->flags[i].flag; i++) {
		if (command->flags[i].flag == flag && command->flags[i].help)
			return command->flags[i].help;
	}
	return flag->help;
}

const struct value *command_operand(const struct command *command, size_t index)
{
	for (size_t i = 0; i < OPERAND_LIMIT && command->operands[i].label; i++) {
		if (i == index || command->operands[i].many)
			return &command->operands[i];
	}
	return NULL;
}
