/* The description of a command, from which parsing, requests, help and completion all work. */
#ifndef CORE_COMMAND_H
#define CORE_COMMAND_H

#include "cli/core/flags.h"
#include "cli/print/table.h"

struct flag_use {
	const struct flag *flag;
	const char *help; /* NULL for the flag's own */
};

enum { OPERAND_LIMIT = 2, FLAG_USE_LIMIT = 16, EXAMPLE_LIMIT = 6 };

/* Whether the last parts of an id stand for it, in each operand and flag that names a pack. */
enum short_ids {
	SHORT_IDS_NEVER,
	SHORT_IDS_ON_TERMINAL, /* for commands of 0.1, so that no script changes its meaning */
	SHORT_IDS_ALWAYS
};

struct invocation;

struct command {
	const char *name;
	const char *group;                   /* its heading in help */
	const char *summary;                 /* fits on a line beside the name */
	const char *details;                 /* a paragraph, or NULL */
	const char *examples[EXAMPLE_LIMIT]; /* at least the last is left NULL */
	const char *mistaken_for;            /* other tools' words for it, with spaces between */

	struct value operands[OPERAND_LIMIT];
	struct flag_use flags[FLAG_USE_LIMIT]; /* at least the last is left empty */
	bool takes_program;                    /* what follows "--" is a program to run */
	bool program_is_optional;
	enum short_ids short_ids;

	/* A plain command calls the method of its own name and prints the result by its layout.
	 * `print` replaces the printing, but for JSON; `run` replaces all, and gives the status. */
	struct table_layout layout;
	const char *afterwards; /* what to tell a person once it is done, or NULL */
	void (*print)(const struct invocation *call, const cJSON *result);
	int (*run)(const struct invocation *call);
};

/* A `table` of commands ends with NULL. Returns NULL if it has no such command. */
const struct command *command_find(const struct command *const *table, const char *name);
/* The flags that `command`, which may be NULL, accepts: the global ones first, NULL at the end. */
const struct flag *command_flag(const struct command *command, size_t index);
/* One of those, by "--name" or "-x" of `length` bytes; or NULL. */
const struct flag *command_find_flag(const struct command *command, const char *spelling,
                                     size_t length);
const char *command_flag_help(const struct command *command, const struct flag *flag);
/* What the operand at `index` is; NULL if the command takes none there. */
const struct value *command_operand(const struct command *command, size_t index);

#endif
