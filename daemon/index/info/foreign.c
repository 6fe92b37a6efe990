#include "daemon/index/info/foreign.h"

#include <stdbool.h>
#include <string.h>

struct pattern {
	const char *start, *message;
};

#define COMMENT(start, mark)                                                                    \
	{                                                                                       \
		start, "'" mark                                                                 \
		       "' does not start a comment here; start each line of a comment with '#'" \
	}
#define BULLET "a list is not written with bullets or dashes; write key <a, b>"
#define CURLY \
	"curly quotes, as word processors type them, do not quote; use plain \"double quotes\""

static const struct pattern comments[] = {
	COMMENT("//", "//"),
	COMMENT("/*", "/*"),
	COMMENT("*/", "*/"),
	COMMENT("(*", "(*"),
	COMMENT("<!--", "<!--"),
	COMMENT("--", "--"),
	COMMENT(";", ";"),
	COMMENT("% ", "%"),
	COMMENT("%%", "%"),
	COMMENT("! ", "!"),
	COMMENT("' ", "'"),
	COMMENT("::", "::"),
	COMMENT("REM ", "REM"),
	COMMENT("rem ", "rem"),
	COMMENT("\"\"\"", "\"\"\""),
	COMMENT("＃", "＃"),
	{ 0 },
};

static const struct pattern statements[] = {
	{ "---", "'---' is YAML, which this file is not; remove the line, or start it with '#'" },
	{ "- ", BULLET },
	{ "* ", BULLET },
	{ "•", BULLET },
	{ "–", BULLET },
	{ "[", "'[section]' lines, as in INI and TOML, are not read; remove it, or write 'name { "
	       "... }'" },
	{ "{\\rtf", "this is rich text (RTF); save the file as plain text" },
	{ "<?xml", "this is XML; write 'key: text' or 'key <a, b>', one on a line" },
	{ "```", "'```' is Markdown's fence around an example; remove the line" },
	{ "{", "expected a key, but found '{'; unlike in JSON, no braces go around the file, and a "
	       "block starts with its name" },
	{ "\"", "expected a key, but found a string; unlike in JSON, a key has no quotes" },
	{ ",", "a ',' does not separate statements; remove it, or write a list as key <a, b>" },
	{ 0 },
};

static const struct pattern quotes[] = {
	{ "'", "single quotes do not quote; use \"double quotes\"" },
	{ "`", "backquotes do not quote; use \"double quotes\"" },
	{ "“", CURLY },
	{ "”", CURLY },
	{ "„", CURLY },
	{ "‘", CURLY },
	{ "’", CURLY },
	{ "«", CURLY },
	{ 0 },
};

static const char *message_for(const struct pattern *pattern, const char *text)
{
	for (; pattern->start; pattern++)
		if (*text == *pattern->start &&
		    strncmp(text, pattern->start, strlen(pattern->start)) == 0)
			return pattern->message;
	return NULL;
}

const char *foreign_comment(const char *text)
{
	return message_for(comments, text);
}

const char *foreign_quote(const char *text)
{
	return message_for(quotes, text);
}

/* Chinese and Japanese keyboards type these, and they become part of the key. */
static bool has_wide_mark(const char *key)
{
	for (; *key && !strchr("\n:=<{\"#", *key); key++)
		if (*key == *"：" && (strncmp(key, "：", 3) == 0 || strncmp(key, "＝", 3) == 0 ||
		                      strncmp(key, "＜", 3) == 0))
			return true;
	return false;
}

const char *foreign_statement(const char *text)
{
	const char *message = strncmp(text, "---", 3) == 0 ? NULL : foreign_comment(text);
	if (!message)
		message = message_for(statements, text);
	if (!message)
		message = foreign_quote(text);
	if (!message && has_wide_mark(text))
		message = "a full-width '：', '＝' or '＜' is not read as a mark; type ':', '=' or "
			  "'<'";
	return message;
}

const char *foreign_value(const char *text)
{
	if (*text == '[')
		return "a list is not written in square brackets; write key <a, b>, with no '='";
	const char *message = *text == ';' ? NULL : foreign_comment(text);
	return message ? message : foreign_quote(text);
}
