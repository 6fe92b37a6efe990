/* Syntax that people bring from other languages and from word processors. Each function returns a
 * message that says what to write instead, or NULL if `text` does not start with one. */
#ifndef INFO_FOREIGN_H
#define INFO_FOREIGN_H

/* A comment, in an Info, a list or a spec. */
const char *foreign_comment(const char *text);
/* Where an Info has a statement; comments too. */
const char *foreign_statement(const char *text);
/* Where an Info has a value or a list item. */
const char *foreign_value(const char *text);
/* Quotes that are not ours. */
const char *foreign_quote(const char *text);

#endif
