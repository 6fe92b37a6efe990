#include "daemon/index/info/lexer.h"

#include "daemon/index/info/text.h"

#include <string.h>

enum { LONGEST_QUOTED_WORD = 60 };

static const bool ends_word[256] = {
	['\0'] = true, ['\t'] = true, ['\n'] = true, ['\v'] = true, ['\f'] = true,
	[' '] = true,  ['#'] = true,  [':'] = true,  ['='] = true,  ['$'] = true,
	['('] = true,  [')'] = true,  ['{'] = true,  ['}'] = true,  ['<'] = true,
	['>'] = true,  [','] = true,  [';'] = true,  ['"'] = true,
};

static const char *line_end(const char *text)
{
	return text + strcspn(text, "\n");
}

static void move_to(struct lexer *lexer, const char *end)
{
	for (; lexer->at < end; lexer->at++)
		lexer->line += *lexer->at == '\n';
}

char lex_peek(struct lexer *lexer)
{
	for (const char *at = lexer->at;;) {
		size_t blank;
		if (*at == '\n') {
			lexer->line++;
			at++;
		} else if (*at == '#') {
			at = line_end(at);
		} else if ((signed char)*at <= ' ' && (blank = blank_length(at)) > 0) {
			if (*at != ' ' && *at != '\t' && !lexer->odd_blank_line)
				lexer->odd_blank_line = lexer->line;
			at += blank;
		} else {
			lexer->at = at;
			return *at;
		}
	}
}

bool lex_take(struct lexer *lexer, char mark)
{
	if (lex_peek(lexer) != mark)
		return false;
	lexer->at++;
	return true;
}

const char *lex_word(struct lexer *lexer)
{
	lex_peek(lexer);
	const char *start = lexer->at, *end = start;
	while (!ends_word[(unsigned char)*end] && ((signed char)*end > 0 || !is_word_break(end)))
		end++;
	text_trim(&start, &end);
	lexer->at = end;
	return end > start ? arena_slice(lexer->arena, start, (size_t)(end - start)) : NULL;
}

/* Goes through a run of strings, copying their text to `out` unless that is NULL. Returns no less
 * than its length, or SIZE_MAX at a string that is never closed. */
static size_t scan_strings(struct lexer *lexer, char *out)
{
	size_t length = 0;
	for (struct lexer ahead = *lexer; lex_peek(&ahead) == '"'; *lexer = ahead) {
		const char *end = strchr(ahead.at + 1, '"');
		if (!end) {
			*lexer = ahead;
			return SIZE_MAX;
		}
		length += (size_t)(end - ahead.at - 1);
		for (const char *at = ahead.at + 1; out && at < end; at++) {
			const bool quote = at[0] == '\'' && at[1] == '\'';
			*out++ = (char)(quote ? '"' : *at);
			at += quote;
		}
		move_to(&ahead, end + 1);
	}
	return length;
}

const char *lex_strings(struct lexer *lexer)
{
	/* Two passes: one measures, and one copies. */
	struct lexer start = *lexer;
	const size_t length = scan_strings(lexer, NULL);
	if (length == SIZE_MAX)
		return NULL;
	char *text = NEW_ARRAY(lexer->arena, char, length + 1);
	scan_strings(&start, text);
	return text;
}

static const char *take_trimmed(struct lexer *lexer, const char *end)
{
	const char *start = lexer->at;
	move_to(lexer, end);
	text_trim(&start, &end);
	return arena_slice(lexer->arena, start, (size_t)(end - start));
}

const char *lex_line(struct lexer *lexer)
{
	return take_trimmed(lexer, line_end(lexer->at));
}

/* Script strings have backslash escapes, and only those in triple quotes run past their line. */
static const char *script_string_end(const char *at)
{
	const char *const quote = at;
	const size_t quotes = strncmp(at, "\"\"\"", 3) == 0 ? 3 : 1;
	for (at += quotes; *at && (quotes == 3 || *at != '\n'); at++) {
		if (strncmp(at, quote, quotes) == 0)
			return at + quotes;
		at += *at == '\\' && at[1];
	}
	return at;
}

/* Up to a closing bracket that has no opening one, or any of `stops` outside brackets. */
static const char *script_end(const char *at, const char *opening, const char *closing,
                              const char *stops)
{
	for (size_t depth = 0; *at && (depth > 0 || !strchr(stops, *at));) {
		if (*at == '"' || *at == '\'') {
			at = script_string_end(at);
		} else if (*at == '#') {
			at = line_end(at);
		} else if (strchr(closing, *at) && depth-- == 0) {
			break;
		} else {
			depth += strchr(opening, *at) != NULL;
			at += at[0] == '\\' && at[1] == '\n' ? 2 : 1;
		}
	}
	return at;
}

const char *lex_expression(struct lexer *lexer)
{
	lex_peek(lexer);
	return take_trimmed(lexer, script_end(lexer->at, "([{", ")]}", "\n;#"));
}

const char *lex_script(struct lexer *lexer)
{
	return take_trimmed(lexer, script_end(lexer->at, "{", "}", ""));
}

const char *lex_describe(const struct lexer *lexer)
{
	struct lexer ahead = *lexer;
	const char next = lex_peek(&ahead);
	if (next == '\0' || next == '"')
		return next ? "a string" : "the end of the file";
	const char *word = lex_word(&ahead);
	if (!word)
		return arena_printf(lexer->arena, "'%c'", next);
	return strlen(word) > LONGEST_QUOTED_WORD ? "a word"
	                                          : arena_printf(lexer->arena, "'%s'", word);
}
