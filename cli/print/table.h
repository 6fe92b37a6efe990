/* The printer of rows: aligned on a terminal, TAB-separated in a pipe, or as a JSON array. */
#ifndef PRINT_TABLE_H
#define PRINT_TABLE_H

#include "cli/print/output.h"

enum { COLUMN_LIMIT = 8 };

/* On a terminal a cell is shown whole, unless it may be CUT, made SHORT or, in the last column,
 * WRAPPED. */
enum column_flag {
	COLUMN_CUT = 1 << 0,
	COLUMN_WRAPPED = 1 << 1,
	COLUMN_STATE = 1 << 2,  /* words such as "loaded" and "+", each with its colour */
	COLUMN_NUMBER = 1 << 3, /* aligned to the right */
	COLUMN_LABEL = 1 << 4,  /* bold */
	COLUMN_PATH = 1 << 5,   /* its backslashes stay single, so that it is usable from a pipe */
	COLUMN_RELATIVE = 1 << 6, /* on a terminal, paths under the current folder are shortened */
	COLUMN_INDENTED = 1 << 7, /* by the row's "depth" */
	COLUMN_JOINED = 1 << 8,   /* an array with commas between its items, instead of as JSON */
	COLUMN_TERMINAL = 1 << 9, /* left out in a pipe */
	COLUMN_SHORT = 1 << 10,   /* an id or a path, which may lose its first parts */
	COLUMN_SHORT_LAST = 1 << 11, /* the same, once those have given way */
	COLUMN_INSTEAD = 1 << 12     /* takes no room: a row that has it leaves the rest empty */
};

struct column {
	const char *key; /* a member of each row, and the heading; ignored if rows are strings */
	unsigned flags;
};

struct table_layout {
	const char *rows; /* the member of a result that holds them: an array, or one string */
	struct column columns[COLUMN_LIMIT];
	bool headed;       /* on a terminal */
	const char *empty; /* what to tell a person if there are no rows, or NULL */
};

struct table;

/* In the JSON form these print an object with the rows as its first member. */
struct table *table_open(const struct table_layout *layout);
/* Names a pack that the table's shortened ids must not be mistaken for. */
void table_know_id(struct table *table, const char *id);
/* False once standard output takes no more. */
bool table_add(struct table *table, const cJSON *row);
/* The same, and deletes `row`: for tables of too many rows to keep them all. */
bool table_take(struct table *table, cJSON *row);
/* `notices` may be NULL. */
void table_close(struct table *table, const cJSON *notices);
/* Ends the program after the rows so far; in the JSON form, instead of them. */
_Noreturn void table_fail(struct table *table, const pack_error *error);

/* Prints the rows of `result`, or `result` itself as the one row if the layout names none. */
void print_rows(const struct table_layout *layout, const cJSON *result);
/* The colour of a word such as "loaded", "unlinked" or "+". */
enum style style_of_state(const char *word);

#endif
