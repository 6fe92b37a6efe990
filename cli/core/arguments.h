/* Parsing and checking the command line. */
#ifndef CORE_ARGUMENTS_H
#define CORE_ARGUMENTS_H

#include "cli/core/command.h"

struct given_flag {
	const struct flag *flag;
	const char *value; /* "" for a flag that takes none */
};

struct invocation {
	const struct command *const *commands; /* all of them; ends with NULL */
	const char *name;                      /* of the command, as typed; or NULL */
	const struct command *command;         /* NULL if that names none */
	const char **operands;
	size_t operand_count;
	struct given_flag *flags; /* in the order given */
	size_t flag_count;
	bool flags_ended;     /* by "--" */
	char *const *program; /* the words after it, if the command takes a program */

	const char *unknown_flag;      /* the first one */
	const struct flag *unfinished; /* a flag that ends the line but needs a value */
};

/* Never fails, so that completion can use half a line. A NULL ends `words`. */
struct invocation arguments_parse(const struct command *const *commands, char *const *words);
/* Ends the program with a usage error, unless the line is one that the command takes. */
void arguments_check(const struct invocation *call);

/* What one choice of a command takes, such as the "add" of `repo add`. */
struct action {
	const char *name, *usage;
	size_t least, most;          /* operands after the name */
	const struct flag *flags[6]; /* those of the command's that it takes; ends with NULL */
};

/* Ends the program with a usage error, unless the line is one that the action takes. */
void action_check(const struct invocation *call, const struct action *action);

/* The value of a flag, "" if it takes none, or NULL if it was not given. */
const char *flag_value(const struct invocation *call, const struct flag *flag);
/* The first operand, else its fallback, else NULL. */
const char *first_operand(const struct invocation *call);
/* The flag spelled so: the command's own, else that of any other command, else NULL. */
const struct flag *flag_find(const struct invocation *call, const char *spelling, size_t length);
/* Follows every -C. Returns NULL, or the folder that cannot be entered. */
const char *enter_folders(const struct invocation *call);

_Noreturn void fail_for_command(const struct command *const *commands, const char *unknown);
_Noreturn void fail_for_usage(const struct command *command, const char *fault);

#endif
