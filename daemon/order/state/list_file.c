#include "daemon/order/state/list_file.h"

#include "daemon/index/info/foreign.h"
#include "daemon/index/info/text.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>

#define FORMAT_KEY "lock-format:"
#define FORMAT_VERSION "1"
#define HASH_PREFIX "sha256:"
#define HEX_DIGITS "0123456789abcdef"

struct reader {
	struct report *report;
	struct arena *arena;
	struct list_file *list;
	unsigned line;
	const char *at, *end; /* what is left of the line */
	struct map locked;    /* the line of each id */
	bool has_doubted;     /* one notice of that kind is enough */
};

PRINTF_LIKE(2) static void format_refusal(const struct reader *reader, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *cause = arena_vprintf(reader->arena, format, arguments);
	va_end(arguments);
	report_format(reader->report, PACK_ERROR_REFUSED, "%s:%u: %s", reader->list->name,
	              reader->line, cause);
}

#define refuse(reader, ...) (format_refusal(reader, __VA_ARGS__), failure())

/* Steps to the next word. False at the end of the line, or at its comment. */
static bool more_words(struct reader *reader)
{
	for (size_t blank; (blank = blank_length(reader->at));)
		reader->at += blank;
	return reader->at < reader->end && *reader->at != '#';
}

static const char *plain_word(struct reader *reader)
{
	const char *start = reader->at;
	while (reader->at < reader->end && *reader->at != '#' && !blank_length(reader->at))
		reader->at++;
	return arena_slice(reader->arena, start, (size_t)(reader->at - start));
}

/* In quotes, "\xHH" is any byte but NUL. NULL if they are not closed. */
static const char *quoted_word(struct reader *reader)
{
	const char *at = reader->at + 1, *end = memchr(at, '"', (size_t)(reader->end - at));
	if (!end)
		return NULL;
	char *word = NEW_ARRAY(reader->arena, char, (size_t)(end - at) + 1);
	for (char *out = word; at < end; out++) {
		const bool escape = at[0] == '\\' && at[1] == 'x' && at[2] &&
		                    strchr(HEX_DIGITS, at[2]) && at[3] && strchr(HEX_DIGITS, at[3]);
		*out = (char)(escape ? strtol((char[]){ at[2], at[3], '\0' }, NULL, 16) : *at);
		at += escape ? 4 : 1;
	}
	reader->at = end + 1;
	return utf8_is_valid(word, strlen(word)) ? word : NULL;
}

/* "" if there is none, or it cannot be read. */
static const char *next_word(struct reader *reader)
{
	if (!more_words(reader))
		return "";
	const char *word = *reader->at == '"' ? quoted_word(reader) : plain_word(reader);
	return word ? word : "";
}

static bool read_choice(struct reader *reader, const char *option, const char *argument,
                        text_list *choices)
{
	const text_list specs = specs_split(reader->arena, argument);
	if (specs.count == 0 || argument[0] == '-')
		return refuse(reader, "a pack's id must follow %s", option);
	LIST_EACH (text, &specs) {
		struct spec spec;
		const char *fault = spec_parse(reader->arena, *text, &spec);
		if (fault)
			return refuse(reader, "%s %s: %s", option, *text, fault);
		LIST_ADD(reader->arena, choices, spec.text);
	}
	return true;
}

static bool read_options(struct reader *reader, struct want *want)
{
	while (more_words(reader)) {
		const char *word = plain_word(reader), *equals = strchr(word, '=');
		const char *option =
			equals ? arena_slice(reader->arena, word, (size_t)(equals - word)) : word;
		text_list *choices = strcmp(option, "--with") == 0      ? &want->with
		                     : strcmp(option, "--without") == 0 ? &want->without
		                                                        : NULL;
		if (strcmp(word, "--no-recommends") == 0)
			want->no_recommends = true;
		else if (!choices)
			return refuse(reader,
			              "'%s' is not --with ID, --without ID or --no-recommends",
			              word);
		else if (!read_choice(reader, option, equals ? equals + 1 : next_word(reader),
		                      choices))
			return false;
	}
	return true;
}

/* The words before the first option, with plain spaces between them. */
static const char *spec_words(struct reader *reader)
{
	char *text = NEW_ARRAY(reader->arena, char, (size_t)(reader->end - reader->at) + 1);
	for (char *end = text; more_words(reader) && strncmp(reader->at, "--", 2) != 0;)
		end = stpcpy(stpcpy(end, end > text ? " " : ""), plain_word(reader));
	return text;
}

static bool read_list_line(struct reader *reader, struct list_line *line)
{
	const char *text = spec_words(reader);
	if (strstr(text, " " HASH_PREFIX))
		return refuse(reader,
		              "this is a line of a lock, but the file does not start with "
		              "'" FORMAT_KEY " " FORMAT_VERSION "'\n  try: put that line back");
	const text_list specs = specs_split(reader->arena, text);
	if (!specs.count && strncmp(reader->at, "-- ", 3) == 0)
		return refuse(reader, "%s", foreign_comment(reader->at));
	if (specs.count != 1)
		return refuse(reader, "each line starts with one spec, but this has %zu",
		              specs.count);
	struct spec spec;
	const char *fault = spec_parse(reader->arena, specs.at[0], &spec);
	if (!fault)
		fault = spec_stray_version(reader->arena, &spec);
	if (fault)
		return refuse(reader, "%s", fault);
	const char *doubt = spec_unmarked_choice(&spec, false);
	if (doubt && !reader->has_doubted)
		report_notice(reader->report,
		              "%s:%u: '%s' is a choice, of which only one is loaded; give each "
		              "wanted pack a line, or put '|' between alternatives",
		              reader->list->name, reader->line, spec.text);
	reader->has_doubted |= doubt != NULL;
	line->want.spec = spec.text;
	return read_options(reader, &line->want);
}

static bool read_hash(struct reader *reader, struct list_line *line)
{
	const char *word = lower_case(reader->arena, next_word(reader));
	if (strncmp(word, HASH_PREFIX, strlen(HASH_PREFIX)) != 0)
		return false;
	line->sha256 = word + strlen(HASH_PREFIX);
	return strspn(line->sha256, HEX_DIGITS) == HASH_DIGITS && !line->sha256[HASH_DIGITS];
}

static bool read_lock_line(struct reader *reader, struct list_line *line)
{
	const char *id = plain_word(reader);
	line->want.spec = id;
	line->version = next_word(reader);
	const char *role = next_word(reader);
	line->dependency = strcmp(role, "dependency") == 0;
	if (name_fault(id) || !*line->version ||
	    (!line->dependency && strcmp(role, "wanted") != 0) || !read_hash(reader, line))
		return refuse(reader, "expected an id, a version, 'wanted' or 'dependency', and "
		                      "'" HASH_PREFIX "' with 64 hexadecimal digits\n"
		                      "  try: packctl lock, to write the lock again");
	const struct name name = name_of(reader->arena, id);
	uint32_t *first = map_slot(reader->arena, &reader->locked, name.key, name.hash);
	if (*first != MAP_NONE)
		return refuse(reader,
		              "%s is locked on line %u already\n  try: remove one of the lines", id,
		              *first);
	*first = reader->line;
	return read_options(reader, &line->want);
}

static bool read_format(struct reader *reader)
{
	if (reader->list->is_lock || reader->list->lines.count)
		return refuse(reader, "'" FORMAT_KEY "' belongs on the first line of a lock");
	reader->at += strlen(FORMAT_KEY);
	const char *version = next_word(reader);
	if (strcmp(version, FORMAT_VERSION) != 0)
		return refuse(
			reader,
			"the lock has format '%s', but this packd reads format " FORMAT_VERSION
			"\n  try: a newer packctl, or packctl lock, to write it again",
			version);
	reader->list->is_lock = true;
	return !more_words(reader) || refuse(reader, "nothing may follow the lock's format");
}

static bool read_line(struct reader *reader)
{
	if (!more_words(reader))
		return true;
	if (strncmp(reader->at, FORMAT_KEY, strlen(FORMAT_KEY)) == 0)
		return read_format(reader);
	struct list_line line = { .line = reader->line };
	if (!(reader->list->is_lock ? read_lock_line : read_list_line)(reader, &line))
		return false;
	LIST_ADD(reader->arena, &reader->list->lines, line);
	return true;
}

bool list_file_parse(const char *name, const char *bytes, size_t size, struct list_file *list,
                     struct report *report)
{
	*list = (struct list_file){ .name = name };
	const struct decoded decoded = text_decode(report->arena, bytes, size);
	struct reader reader = { .report = report, .arena = report->arena, .list = list };
	reader.line = decoded.binary_line;
	if (decoded.binary_line)
		return refuse(&reader, NOT_TEXT);
	for (reader.at = decoded.text; *reader.at; reader.at = reader.end + (*reader.end != '\0')) {
		reader.line++;
		reader.end = reader.at + strcspn(reader.at, "\n");
		if (!read_line(&reader))
			return false;
	}
	return true;
}

static bool needs_escape(char c)
{
	return (unsigned char)c < ' ' || c == 0x7f || c == '"' || c == '\\';
}

static void write_word(struct buffer *out, const char *word)
{
	bool plain = true;
	for (const char *at = word; *at; at++)
		plain = plain && !needs_escape(*at) && *at != '#' && !blank_length(at);
	buffer_add_text(out, plain ? " " : " \"");
	for (const char *at = word; *at; at++) {
		if (needs_escape(*at))
			buffer_printf(out, "\\x%02x", (unsigned)*at);
		else
			buffer_add(out, at, 1);
	}
	buffer_add_text(out, plain ? "" : "\"");
}

static void write_choices(struct buffer *out, const char *option, const text_list *choices)
{
	LIST_EACH (choice, choices) {
		buffer_printf(out, " %s", option);
		write_word(out, *choice);
	}
}

/* The columns are not aligned: one long id would otherwise change every line under review. */
void list_file_write(const struct list_file *list, struct buffer *out)
{
	buffer_add_text(out, list->is_lock ? FORMAT_KEY " " FORMAT_VERSION "\n" : "");
	LIST_EACH (line, &list->lines) {
		buffer_add_text(out, line->want.spec);
		if (list->is_lock) {
			write_word(out, line->version);
			buffer_printf(out, " %s " HASH_PREFIX "%s",
			              line->dependency ? "dependency" : "wanted", line->sha256);
		}
		write_choices(out, "--with", &line->want.with);
		write_choices(out, "--without", &line->want.without);
		buffer_add_text(out, line->want.no_recommends ? " --no-recommends\n" : "\n");
	}
}
