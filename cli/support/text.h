/* Text for output: escaped, measured, wrapped and coloured. None of it needs a locale. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "cli/support/memory.h"

#include <stdbool.h>

/* A growing string. `data` is never NULL. */
struct text {
	char *data;
	size_t length, room;
	bool colours; /* whether styles have any effect on it */
};

enum style { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN };

/* Every kind writes control characters and invalid bytes as \n, \t, \x1b or \u009b. */
enum escaping {
	ESCAPE_CONTROLS,
	ESCAPE_REVERSIBLY, /* doubles backslashes too */
	ESCAPE_IN_LINES    /* keeps line feeds and tabs */
};

struct text *text_create(void); /* kept until the exit */
void text_clear(struct text *text);
void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
void text_add_spaces(struct text *text, size_t count);
void text_add_styled(struct text *text, enum style style, const char *string);
void text_add_escaped(struct text *text, const char *string, enum escaping escaping);
/* On one line, with no spaces, as valid UTF-8 that holds no control character. */
void text_add_json(struct text *text, const cJSON *value);
/* Breaks at spaces to end by `width`. The first line starts at `column`, the others at `indent`. */
void text_add_wrapped(struct text *text, const char *string, size_t column, size_t indent,
                      size_t width);

const char *escaped(const char *string); /* by ESCAPE_CONTROLS; kept until the exit */
bool starts_with(const char *string, const char *prefix);
/* Without regard to letter case or composition. */
bool same_name(const char *a, const char *b);
/* The terminal cells that escaped text takes. */
size_t width_of(const char *string);
size_t widest_word(const char *string);
/* How many bytes of it fit in `width` cells. */
size_t bytes_within(const char *string, size_t width);
/* "1 pack", "2 packs". */
const char *counted(unsigned long long count, const char *noun);

#endif
