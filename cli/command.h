/* The tables of commands and flags, from which parsing, requests, help and completion all work. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/print/table.h"

/* What a word on the command line stands for. */
enum value_type {
	VALUE_NONE, /* a flag that takes no value */
	VALUE_TEXT,
	VALUE_PACK,   /* an id, or a spec, which may name an alias */
	VALUE_LOADED, /* the id of a loaded pack */
	VALUE_NAME,   /* an id, alias or asset */
	VALUE_LINK,   /* a name under /packs now */
	VALUE_MODULE,
	VALUE_ENTRY,   /* a path among the files of the loaded packs */
	VALUE_COMMAND, /* one of packctl's */
	VALUE_CHOICE,  /* one of the words of its label, "build|clear" */
	VALUE_FILE,    /* a file whose contents are sent; "-" is standard input */
	VALUE_PATH,    /* sent as an absolute path */
	VALUE_FOLDER,  /* the same */
	VALUE_TARGET   /* a path if it looks like one, else a spec */
};

/* An operand, or the value of a flag. */
struct value {
	const char *label; /* in usage lines */
	enum value_type type;
	const char *param; /* of the method; NULL if packctl keeps it to itself */
	bool optional, many;
	const char *fallback;
};

enum flag_id {
	FLAG_NONE,
	/* Global flags. */
	FLAG_DIRECTORY,
	FLAG_ROOT,
	FLAG_CONFIG,
	FLAG_PROFILE,
	FLAG_JSON,
	FLAG_NO_DAEMON,
	FLAG_FRESH,
	FLAG_NO_CACHE,
	FLAG_HELP,
	FLAG_VERSION,
	/* Those of some commands. */
	FLAG_DRY_RUN,
	FLAG_LOADED,
	FLAG_TAG,
	FLAG_WITH,
	FLAG_WITHOUT,
	FLAG_NO_RECOMMENDS,
	FLAG_REPLACE,
	FLAG_BEFORE,
	FLAG_AFTER,
	FLAG_FIRST,
	FLAG_LAST,
	FLAG_CASCADE,
	FLAG_KEEP_DEPS,
	FLAG_ALL,
	FLAG_CHECK,
	FLAG_FILE,
	FLAG_OUTPUT,
	FLAG_WINNERS,
	FLAG_OFF,
	FLAG_INITIAL,
	FLAG_STRICT,
	FLAG_ID,
	FLAG_COUNT
};

struct flag {
	const char *name;   /* "--file" */
	const char *letter; /* "-f", or NULL */
	struct value value;
	const char *help; /* NULL if each command has its own */
};

struct flag_use {
	enum flag_id id;
	const char *help; /* NULL for the flag's own */
};

enum { OPERAND_LIMIT = 2, FLAG_USE_LIMIT = 8, EXAMPLE_LIMIT = 4 };

struct invocation;

struct command {
	const char *name;
	const char *group;   /* its heading in help */
	const char *summary; /* fits on a line beside the name */
	const char *details; /* a paragraph, or NULL */
	const char *examples[EXAMPLE_LIMIT];
	const char *mistaken_for; /* other tools' words for it, with spaces between */

	struct value operands[OPERAND_LIMIT];
	struct flag_use flags[FLAG_USE_LIMIT]; /* ends with FLAG_NONE */
	bool takes_program;                    /* what follows "--" is a program to run */

	/* A plain command calls the method of its own name and prints the result by its layout.
	 * `print` replaces the printing, but for JSON; `run` replaces all, and gives the status. */
	struct layout layout;
	const char *afterwards; /* what to tell a person once it is done, or NULL */
	void (*print)(const struct invocation *call, const cJSON *result);
	int (*run)(const struct invocation *call);
};

extern const struct flag flags[FLAG_COUNT];
extern const struct command commands[]; /* by group; ends with a NULL name */

const struct command *command_find(const char *name); /* NULL if there is none */
/* By "--name" or "-x", of `length` bytes; FLAG_NONE if there is none. */
enum flag_id flag_find(const char *spelling, size_t length);
bool flag_is_global(enum flag_id id);
/* Whether `command`, which may be NULL, accepts the flag. */
bool command_takes(const struct command *command, enum flag_id id);
const char *flag_help(const struct command *command, enum flag_id id);
/* What the operand at `index` is; NULL if the command takes none there. */
const struct value *command_operand(const struct command *command, size_t index);

#endif
