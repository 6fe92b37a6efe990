/* The tokens of Info syntax. What comes next depends on the statement, so the parser asks. */
#ifndef INFO_LEXER_H
#define INFO_LEXER_H

#include "daemon/support/arena.h"

struct lexer {
	struct arena *arena; /* for the texts that come out */
	const char *at;      /* in decoded text */
	unsigned line;
	/* The first line with a blank, between tokens, that is no space or tab. */
	unsigned odd_blank_line;
};

/* Steps past blanks, line ends and comments. Gives the character there, or NUL at the end. */
char lex_peek(struct lexer *lexer);
/* Steps past `mark` if it comes next. */
bool lex_take(struct lexer *lexer, char mark);
/* The unquoted word that comes next, or NULL. */
const char *lex_word(struct lexer *lexer);
/* At a '"': the strings that follow each other, joined. NULL if one is never closed, and then
 * the lexer is at its start. */
const char *lex_strings(struct lexer *lexer);
/* The rest of the line, trimmed. */
const char *lex_line(struct lexer *lexer);
/* Doomsday Script: one expression; or all up to the bracket that closes a block, left unread. */
const char *lex_expression(struct lexer *lexer);
const char *lex_script(struct lexer *lexer);
/* What comes next, for a message: "'='", "'wind'", "a string", "the end of the file". */
const char *lex_describe(const struct lexer *lexer);

#endif
