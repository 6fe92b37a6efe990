/* The statements of one Info file, as written. */
#ifndef INFO_SYNTAX_H
#define INFO_SYNTAX_H

#include "daemon/index/info/info.h"

/* A key with its value, or a block. A block's attributes are its first statements. */
struct statement {
	struct statement *next;
	struct info_value value; /* of a block: the key is its name, or ""; the item is its type */
	size_t text_size;        /* of all its items */
	bool is_block, is_attribute;
	struct statement *body;
	const char *only_item;
};

/* What one Info, with all that it includes, has used of the limits, and what is wrong with it. */
struct parse_context {
	struct arena *arena;
	problem_list *problems;
	size_t parsed_values;
	text_list warned; /* the messages given to parse_warn() */
};

PRINTF_LIKE(3)
void parse_error(struct parse_context *parse, struct origin origin, const char *format, ...);
#define parse_fail(parse, origin, ...) (parse_error(parse, origin, __VA_ARGS__), failure())
/* `message` is a constant. It is given once, as an Info can repeat a mistake without end. */
void parse_warn(struct parse_context *parse, enum severity severity, struct origin origin,
                const char *message);
bool parse_too_deep(struct parse_context *parse, struct origin origin);
bool parse_too_many(struct parse_context *parse, struct origin origin);

/* Decodes and parses the file named `file`. False after adding an error to `parse`. */
bool syntax_parse(struct parse_context *parse, const char *file, const char *bytes, size_t size,
                  struct statement **first);

#endif
