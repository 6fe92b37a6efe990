/* Text files as people save them: Infos, packd.conf, lists and locks. */
#ifndef INFO_TEXT_H
#define INFO_TEXT_H

#include "daemon/support/arena.h"

#define NOT_TEXT "there is a NUL byte here, so this is not a text file; save it as UTF-8"

enum encoding { ENCODING_UTF_8, ENCODING_UTF_16, ENCODING_WINDOWS_1252 };

struct decoded {
	char *text; /* UTF-8 with no BOM, whose lines end in line feeds */
	enum encoding encoding;
	bool lone_returns;    /* some line ended in just a carriage return */
	unsigned binary_line; /* the first line with a NUL, where `text` then ends; 0 if none */
};

struct decoded text_decode(struct arena *arena, const char *bytes, size_t size);
bool is_white_space(int32_t character); /* as Unicode defines it */
/* The bytes of the blank at `text`, or 0: a space of any width, a tab, or an invisible mark. */
size_t blank_length(const char *text);
/* Whether a blank beyond ASCII ends a word at `text`. Most do not: they occur inside names. */
bool is_word_break(const char *text);
/* Moves *start and *end inward past blanks. */
void text_trim(const char **start, const char **end);
const char *lower_case(struct arena *arena, const char *text); /* of ASCII letters */

#endif
