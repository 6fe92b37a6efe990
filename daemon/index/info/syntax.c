#include "daemon/index/info/syntax.h"

#include "daemon/index/info/foreign.h"
#include "daemon/index/info/lexer.h"
#include "daemon/index/info/text.h"

#include <string.h>

#define QUOTE_HINT "; put a spec with versions in quotes, as in <\"a.b>=1.2\">"

struct parser {
	struct parse_context *parse;
	struct arena *arena;
	struct lexer lexer;
	const char *file;
	unsigned last_line; /* where the previous statement ended; 0 before the first */
	/* The message for the latest foreign syntax. It replaces an error in the same statement. */
	const char *hint;
	unsigned hint_line, statement_line;
};

void parse_error(struct parse_context *parse, struct origin origin, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(parse->arena, format, arguments);
	va_end(arguments);
	problem_add(parse->arena, parse->problems, SEVERITY_ERROR, origin, "%s", message);
}

void parse_warn(struct parse_context *parse, enum severity severity, struct origin origin,
                const char *message)
{
	LIST_EACH (given, &parse->warned)
		if (*given == message)
			return;
	LIST_ADD(parse->arena, &parse->warned, message);
	problem_add(parse->arena, parse->problems, severity, origin, "%s", message);
}

bool parse_too_deep(struct parse_context *parse, struct origin origin)
{
	return parse_fail(parse, origin, "blocks are nested past the limit of %d levels",
	                  INFO_BLOCK_LIMIT);
}

bool parse_too_many(struct parse_context *parse, struct origin origin)
{
	return parse_fail(parse, origin,
	                  "the Info is past the limit of 1,000,000 values, counting list items and "
	                  "what 'inherits' and '@include' repeat");
}

static struct origin at_line(const struct parser *parser, unsigned line)
{
	return (struct origin){ parser->file, line };
}

/* Where the next token is. */
static struct origin here(struct parser *parser)
{
	lex_peek(&parser->lexer);
	return at_line(parser, parser->lexer.line);
}

static void warn_for_doomsday(struct parser *parser, unsigned line, const char *message)
{
	parse_warn(parser->parse, SEVERITY_DOOMSDAY, at_line(parser, line), message);
}

/* Of several in one statement, the first is the cause. */
static void note_foreign(struct parser *parser, const char *message)
{
	if (!message || (parser->hint && parser->hint_line >= parser->statement_line))
		return;
	parser->hint = message;
	parser->hint_line = parser->lexer.line;
}

/* If foreign syntax caused the error just added, gives one error for that instead, and drops its
 * warning. Returns false. */
static bool blame_foreign(struct parser *parser)
{
	problem_list *problems = parser->parse->problems;
	if (!parser->hint || parser->hint_line < parser->statement_line)
		return false;
	problems->count--;
	if (problems->count && strcmp(problems->at[problems->count - 1].message, parser->hint) == 0)
		problems->count--;
	return parse_fail(parser->parse, at_line(parser, parser->hint_line), "%s", parser->hint);
}

static bool count_value(struct parser *parser, struct origin origin)
{
	return ++parser->parse->parsed_values <= INFO_VALUE_LIMIT ||
	       parse_too_many(parser->parse, origin);
}

static struct statement *new_statement(struct parser *parser, const char *key, struct origin origin)
{
	struct statement *statement = NEW(parser->arena, struct statement);
	statement->value = (struct info_value){
		.key = key, .items = &statement->only_item, .count = 1, .origin = origin
	};
	return statement;
}

static bool set_text(struct parser *parser, struct statement *statement, const char *text)
{
	statement->only_item = text;
	statement->text_size = strlen(text);
	return count_value(parser, statement->value.origin);
}

/* A word or strings, maybe after '$'. *text is NULL if something else comes next. */
static bool parse_value(struct parser *parser, const char **text, uint32_t *flags)
{
	struct lexer *lexer = &parser->lexer;
	if (lex_take(lexer, '$'))
		*flags |= INFO_SCRIPT;
	if (lex_peek(lexer) == '"') {
		*text = lex_strings(lexer);
		if (*text && lexer->at[-2] == '\\' && !strchr(" \t\n,;>})#", *lexer->at))
			note_foreign(
				parser,
				"a backslash escapes nothing; write a quote inside a string as ''");
		return *text || parse_fail(parser->parse, here(parser),
		                           "this string is never closed; add a '\"', and write "
		                           "any quote inside a string as ''");
	}
	note_foreign(parser, foreign_value(lexer->at));
	if (foreign_quote(lexer->at))
		parse_warn(parser->parse, SEVERITY_ADVICE, here(parser), foreign_quote(lexer->at));
	*text = lex_word(lexer);
	struct lexer ahead = *lexer;
	if (*text && lex_take(&ahead, ';'))
		*lexer = ahead;
	return true;
}

/* Whether the next word is on a line after `previous_line`, and is the key of a new statement. */
static bool key_follows(const struct parser *parser, unsigned previous_line)
{
	struct lexer ahead = parser->lexer;
	lex_peek(&ahead);
	return ahead.line > previous_line && lex_word(&ahead) && lex_peek(&ahead) &&
	       strchr(":=<{", *ahead.at);
}

static bool parse_assignment(struct parser *parser, struct statement *statement)
{
	struct info_value *value = &statement->value;
	if (value->flags & INFO_SCRIPT) {
		const char *expression = lex_expression(&parser->lexer);
		if (!*parser->lexer.at)
			warn_for_doomsday(parser, value->origin.line,
			                  "Doomsday refuses an expression at the very end of the "
			                  "file; add a line end");
		return set_text(parser, statement, expression);
	}
	const char *text = NULL;
	if (!key_follows(parser, parser->lexer.line) && !parse_value(parser, &text, &value->flags))
		return false;
	if (text)
		return set_text(parser, statement, text);
	return parse_fail(parser->parse, value->origin,
	                  "expected a value after '%s =', but found %s; %s", value->key,
	                  lex_describe(&parser->lexer),
	                  lex_peek(&parser->lexer) == '<' ? "a list has no '=', as in key <a, b>"
	                                                  : "write \"\" for an empty one");
}

static bool refuse_list(struct parser *parser, const struct info_value *list, const char *expected,
                        unsigned previous_line)
{
	const char next = lex_peek(&parser->lexer);
	if (next == '\0' || next == '}' || key_follows(parser, previous_line))
		return parse_fail(parser->parse, list->origin,
		                  "the list '%s' is never closed; add a '>'", list->key);
	note_foreign(parser, foreign_value(parser->lexer.at));
	return parse_fail(parser->parse, here(parser),
	                  "expected %s in the list '%s', but found %s%s", expected, list->key,
	                  lex_describe(&parser->lexer),
	                  next == '<' || next == '=' ? QUOTE_HINT
	                  : next == ','              ? "; remove it"
	                                             : "; put commas between items, and quotes "
	                                               "around one that has spaces or marks");
}

/* In `<a.b>=1.2>` and `<a.b>1.2>`, the operator has closed the list. */
static bool closed_by_operator(const struct parser *parser)
{
	struct lexer ahead = parser->lexer;
	const char next = lex_peek(&ahead);
	return next == '=' || (next >= '0' && next <= '9' && ahead.line == parser->lexer.line &&
	                       lex_word(&ahead) && strchr(">,", lex_peek(&ahead)));
}

static bool parse_list(struct parser *parser, struct statement *statement)
{
	struct info_value *list = &statement->value;
	struct lexer *lexer = &parser->lexer;
	text_list items = { 0 };
	LIST(unsigned) lines = { 0 };
	unsigned line = lexer->line;
	for (bool more = !lex_take(lexer, '>'); more; more = !lex_take(lexer, '>')) {
		if (items.count && !lex_take(lexer, ','))
			return refuse_list(parser, list, "',' or '>'", line);
		line = lexer->line;
		if (items.count && lex_take(lexer, '>')) {
			warn_for_doomsday(parser, line,
			                  "Doomsday refuses a ',' before '>'; remove it");
			break;
		}
		const char *item;
		uint32_t flags = 0;
		const struct origin origin = here(parser);
		if (!parse_value(parser, &item, &flags) || !count_value(parser, origin))
			return false;
		if (!item)
			return refuse_list(parser, list, "an item", line);
		line = origin.line;
		list->flags |= flags;
		statement->text_size += strlen(item) + 1;
		LIST_ADD(parser->arena, &items,
		         flags ? arena_printf(parser->arena, "$%s", item) : item);
		LIST_ADD(parser->arena, &lines, line);
	}
	if (closed_by_operator(parser))
		return parse_fail(parser->parse, here(parser),
		                  "a '>' has closed the list '%s' too early" QUOTE_HINT, list->key);
	list->flags |= INFO_LIST;
	list->items = items.at;
	list->count = (uint32_t)items.count;
	list->lines = line != list->origin.line ? lines.at : NULL;
	return items.count || count_value(parser, list->origin);
}

static bool refuse_header(struct parser *parser, const struct statement *block, const char *type)
{
	const unsigned line = here(parser).line;
	if (block->value.origin.line == parser->last_line)
		return parse_fail(
			parser->parse, block->value.origin,
			"'%s' starts no statement, and is not part of the one before it; put a "
			"value that has spaces in quotes, and several values in a list, as in "
			"key <a, b>",
			type);
	return parse_fail(parser->parse, block->value.origin,
	                  "'%s' starts no statement that can be read: found %s%s; write "
	                  "'key: text', 'key = word', 'key <a, b>' or 'type name { ... }'",
	                  type, lex_describe(&parser->lexer),
	                  line != block->value.origin.line && *parser->lexer.at
	                          ? arena_printf(parser->arena, " on line %u", line)
	                          : "");
}

static bool at_body(struct parser *parser)
{
	const char next = lex_peek(&parser->lexer);
	return next == '{' || next == '(';
}

/* Reads "KEY VALUE ..." up to the body. *tail follows the end of the block's statements. */
static bool parse_attributes(struct parser *parser, struct statement *block, const char *type,
                             struct statement ***tail)
{
	while (!at_body(parser)) {
		const struct origin origin = here(parser);
		const char *key = lex_word(&parser->lexer), *text;
		if (!key)
			return refuse_header(parser, block, type);
		struct statement *attribute = new_statement(parser, key, origin);
		attribute->is_attribute = true;
		if (!parse_value(parser, &text, &attribute->value.flags))
			return false;
		if (!text && at_body(parser))
			return parse_fail(parser->parse, origin,
			                  "the attribute '%s' has no value; give it one, or put a "
			                  "name that has spaces in quotes",
			                  key);
		if (!text)
			return refuse_header(parser, block, type);
		if (!set_text(parser, attribute, text))
			return false;
		**tail = attribute;
		*tail = &attribute->next;
	}
	return true;
}

static bool parse_statements(struct parser *parser, struct statement **tail, unsigned depth);

/* The usual cause of a block that never ends is "{ key: value }". */
static bool value_ends_in_bracket(const struct statement *block, char closing)
{
	for (const struct statement *inner = block->body; inner; inner = inner->next)
		if (inner->only_item && inner->text_size &&
		    inner->only_item[inner->text_size - 1] == closing)
			return true;
	return false;
}

static bool close_block(struct parser *parser, const struct statement *block, char closing)
{
	if (lex_take(&parser->lexer, closing))
		return true;
	if (*parser->lexer.at)
		return parse_fail(parser->parse, here(parser),
		                  "expected '%c' to close the block of line %u, but found '%c'",
		                  closing, block->value.origin.line, *parser->lexer.at);
	return parse_fail(
		parser->parse, block->value.origin, "this block is never closed; add a '%c'%s",
		closing,
		value_ends_in_bracket(block, closing)
			? " on a line of its own, as 'key:' takes all the rest of its line"
			: "");
}

static bool parse_block(struct parser *parser, struct statement *block, unsigned depth)
{
	const char *written = block->value.key, *type = lower_case(parser->arena, written);
	const char *name = "";
	const bool is_script = strcmp(written, "script") == 0;
	uint32_t unused = 0;
	if (!is_script && !at_body(parser) && !parse_value(parser, &name, &unused))
		return false;
	if (!name)
		return refuse_header(parser, block, written);
	if (!*name && !is_script && strcmp(written, "group") != 0) {
		name = written;
		type = "group";
	}
	block->is_block = true;
	block->value.key = name;
	struct statement **tail = &block->body;
	if (!set_text(parser, block, type) || !parse_attributes(parser, block, written, &tail))
		return false;
	if (depth >= INFO_BLOCK_LIMIT)
		return parse_too_deep(parser->parse, block->value.origin);
	const char closing = *parser->lexer.at++ == '{' ? '}' : ')';
	if (!is_script)
		return parse_statements(parser, tail, depth + 1) &&
		       close_block(parser, block, closing);
	if (closing != '}')
		return parse_fail(parser->parse, block->value.origin,
		                  "a script goes between '{' and '}'");
	*tail = new_statement(parser, "script", at_line(parser, parser->lexer.line));
	(*tail)->value.flags = INFO_SCRIPT;
	return set_text(parser, *tail, lex_script(&parser->lexer)) &&
	       close_block(parser, block, closing);
}

/* Reads what follows a statement's first word. */
static bool parse_rest(struct parser *parser, struct statement *statement, unsigned depth)
{
	struct lexer *lexer = &parser->lexer;
	if (lex_take(lexer, '$'))
		statement->value.flags = INFO_SCRIPT;
	if (lex_take(lexer, ':'))
		return set_text(parser, statement, lex_line(lexer));
	if (lex_take(lexer, '='))
		return parse_assignment(parser, statement);
	if (statement->value.flags)
		return parse_fail(parser->parse, statement->value.origin,
		                  "expected '=' or ':' after '%s $', but found %s",
		                  statement->value.key, lex_describe(lexer));
	return lex_take(lexer, '<') ? parse_list(parser, statement)
	                            : parse_block(parser, statement, depth);
}

/* Foreign syntax can happen to parse, as in "//requires <a>", so it is also a warning. */
static void check_statement_start(struct parser *parser, struct origin origin)
{
	/* After another statement on its line, a quote or a brace is a typo, not JSON. */
	const bool is_typo = origin.line == parser->last_line && strchr("\"{", *parser->lexer.at);
	const char *hint = is_typo ? NULL : foreign_statement(parser->lexer.at);
	parser->statement_line = origin.line;
	note_foreign(parser, hint);
	if (hint && parser->hint == hint)
		parse_warn(parser->parse, SEVERITY_WARNING, origin, hint);
}

/* A ';' that starts a line of text is a comment in INI files. Any other is only a spare one. */
static void skip_semicolon(struct parser *parser, struct origin origin)
{
	struct lexer ahead = parser->lexer;
	ahead.at++;
	if (origin.line > parser->last_line && lex_peek(&ahead) && ahead.line == origin.line)
		check_statement_start(parser, origin);
	else
		warn_for_doomsday(
			parser, origin.line,
			"Doomsday refuses a ';' anywhere but after an unquoted value; remove it");
	parser->lexer.at++;
}

/* Stops at the end of the text, or at a closing bracket. */
static bool parse_statements(struct parser *parser, struct statement **tail, unsigned depth)
{
	for (char next; (next = lex_peek(&parser->lexer)) && next != '}' && next != ')';) {
		const struct origin origin = here(parser);
		if (next == ';') {
			skip_semicolon(parser, origin);
			continue;
		}
		check_statement_start(parser, origin);
		const char *key = lex_word(&parser->lexer);
		if (!key)
			return parse_fail(
				parser->parse, origin,
				"expected a key, but found %s; a value that has spaces or "
				"marks goes in quotes, or after 'key:'",
				lex_describe(&parser->lexer));
		*tail = new_statement(parser, key, origin);
		if (!parse_rest(parser, *tail, depth))
			return false;
		tail = &(*tail)->next;
		parser->last_line = parser->lexer.line;
	}
	return true;
}

bool syntax_parse(struct parse_context *parse, const char *file, const char *bytes, size_t size,
                  struct statement **first)
{
	const struct decoded decoded = text_decode(parse->arena, bytes, size);
	struct parser parser = { .parse = parse,
		                 .arena = parse->arena,
		                 .lexer = { .arena = parse->arena, .at = decoded.text, .line = 1 },
		                 .file = file };
	if (decoded.binary_line)
		return parse_fail(parse, at_line(&parser, decoded.binary_line), NOT_TEXT);
	if (decoded.encoding == ENCODING_UTF_16)
		warn_for_doomsday(&parser, 1,
		                  "Doomsday cannot read UTF-16; save the file as UTF-8");
	if (decoded.encoding == ENCODING_WINDOWS_1252)
		warn_for_doomsday(
			&parser, 1,
			"the file is not UTF-8, so it is read as Windows-1252, which Doomsday "
			"garbles; save it as UTF-8");
	if (decoded.lone_returns)
		warn_for_doomsday(
			&parser, 1,
			"Doomsday does not take a lone carriage return for a line end; save the "
			"file with LF or CRLF");
	*first = NULL;
	if (!parse_statements(&parser, first, 0))
		return blame_foreign(&parser);
	if (parser.lexer.odd_blank_line)
		warn_for_doomsday(&parser, parser.lexer.odd_blank_line,
		                  "Doomsday takes a no-break, wide or invisible space for part of "
		                  "a word; type a plain space");
	return !*parser.lexer.at ||
	       parse_fail(parse, here(&parser), "this '%c' closes no block; remove it",
	                  *parser.lexer.at);
}
