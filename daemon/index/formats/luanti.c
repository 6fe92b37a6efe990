/* Mods and modpacks of Luanti, formerly Minetest.
 *
 * Luanti skips a line that it cannot read, and so loses a name or a dependency without a word. Here
 * that is an error, unless all that is lost is the rest of a description. */
#include "daemon/index/formats/formats.h"
#include "daemon/index/info/text.h"
#include "daemon/index/pack/name.h"

#include <string.h>

#define BLANKS " \t\v\f\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define QUOTES "\"\"\""

/* From KEY_TITLE on they are prose, and go into the record as they are. */
enum key { KEY_NAME, KEY_DEPENDS, KEY_OPTIONAL, KEY_TITLE, KEY_COUNT = KEY_TITLE + 4 };

static const struct {
	const char *theirs, *ours;
} keys[KEY_COUNT] = {
	{ "name", "ID" },         { "depends", "requires" },  { "optional_depends", "loadAfter" },
	{ "title", "title" },     { "description", "notes" }, { "author", "author" },
	{ "license", "license" },
};

struct mod_reader {
	struct arena *arena;
	const struct mod_source *source;
	struct mod_values *out;
	char *rest;           /* of the file that is being read; NULL at its end */
	struct origin origin; /* of the last line taken from it */
	struct {
		const char *text; /* NULL if it is absent */
		struct origin origin;
	} settings[KEY_COUNT];
};

struct dependencies {
	text_list names;
	LIST(unsigned) lines;
};

#define ADD_PROBLEM(reader, ...) problem_add((reader)->arena, &(reader)->out->problems, __VA_ARGS__)
/* Only a file's first error is told: it ends the reading. */
#define FAIL(reader, ...) ((reader)->rest = NULL, ADD_PROBLEM(reader, SEVERITY_ERROR, __VA_ARGS__))

/* ---- Lines ---- */

static void open_file(struct mod_reader *reader, const char *name)
{
	const struct info_reader *files = &reader->source->reader;
	struct buffer *bytes = arena_buffer(reader->arena);
	const char *why_not = files->read(files->context, name, INFO_BYTE_LIMIT, bytes);
	reader->origin = (struct origin){ name, 0 };
	reader->rest = NULL;
	if (why_not && why_not != info_no_such_file)
		FAIL(reader, reader->origin, "cannot be read: %s", why_not);
	if (why_not)
		return;
	const struct decoded decoded =
		text_decode(reader->arena, buffer_text(bytes), bytes->length);
	reader->rest = decoded.text;
	if (decoded.binary_line)
		FAIL(reader, (struct origin){ name, decoded.binary_line }, NOT_TEXT);
	else if (decoded.encoding == ENCODING_UTF_16)
		FAIL(reader, (struct origin){ name, 1 },
		     "Luanti cannot read UTF-16; save it as UTF-8");
}

static char *trimmed(char *text)
{
	text += strspn(text, BLANKS);
	for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
		*--end = '\0';
	return text;
}

/* NULL at the end. */
static char *next_line(struct mod_reader *reader)
{
	char *line = strsep(&reader->rest, "\n");
	reader->origin.line++;
	return line ? trimmed(line) : NULL;
}

/* ---- mod.conf and modpack.conf ---- */

static enum key key_named(const char *name, size_t length)
{
	unsigned key = 0;
	while (key < KEY_COUNT &&
	       (strncmp(name, keys[key].theirs, length) != 0 || keys[key].theirs[length]))
		key++;
	return (enum key)key;
}

static const char *read_long_value(struct mod_reader *reader)
{
	const struct origin start = reader->origin;
	struct buffer *value = arena_buffer(reader->arena);
	for (const char *line; (line = next_line(reader));) {
		const size_t length = strlen(line), quotes = strlen(QUOTES);
		const bool is_last =
			length >= quotes && strcmp(line + length - quotes, QUOTES) == 0;
		buffer_printf(value, "%.*s\n", (int)(is_last ? length - quotes : length), line);
		if (is_last && length > quotes)
			ADD_PROBLEM(reader, SEVERITY_ADVICE, reader->origin,
			            "Luanti reads on past a " QUOTES
			            " that follows text; give it a line of its own");
		if (is_last)
			return trimmed(arena_text(reader->arena, buffer_text(value)));
	}
	FAIL(reader, start, "this " QUOTES " is never closed; end the text with a line of " QUOTES);
	return NULL;
}

/* Cuts `line` down to its key. NULL if it has no '='. */
static const char *split_setting(char *line)
{
	char *equals = strchr(line, '=');
	if (!equals || *line == '#')
		return NULL;
	*equals = '\0';
	trimmed(line);
	return trimmed(equals + 1);
}

/* No key that we need is ever in a group. */
static void skip_group(struct mod_reader *reader)
{
	const struct origin start = reader->origin;
	size_t depth = 1;
	for (char *line; depth && (line = next_line(reader));) {
		const char *value = split_setting(line);
		if (value && strcmp(value, QUOTES) == 0 && !read_long_value(reader))
			return;
		depth += value && strcmp(value, "{") == 0;
		depth -= !value && strcmp(line, "}") == 0;
	}
	if (depth)
		FAIL(reader, start, "this { is never closed; end the group with a line of }");
}

static void take_setting(struct mod_reader *reader, enum key key, const char *value)
{
	const struct origin origin = reader->origin;
	if (strcmp(value, "{") == 0) {
		if (key < KEY_COUNT)
			FAIL(reader, origin, "'%s' takes text, not a group", keys[key].theirs);
		else
			skip_group(reader);
		return;
	}
	if (strcmp(value, QUOTES) == 0)
		value = read_long_value(reader);
	if (key < KEY_COUNT) {
		reader->settings[key].text = value;
		reader->settings[key].origin = origin;
	}
}

static void read_settings(struct mod_reader *reader, const char *file)
{
	bool follows_prose = false, has_advised = false;
	open_file(reader, file);
	for (char *line; (line = next_line(reader));) {
		if (!*line || *line == '#')
			continue;
		const char *value = split_setting(line);
		const enum key key =
			key_named(line, value ? strlen(line) : strcspn(line, BLANKS ":"));
		if (value) {
			take_setting(reader, key, value);
			follows_prose = key == KEY_COUNT ? follows_prose && strpbrk(line, BLANKS)
			                                 : key >= KEY_TITLE;
		} else if (!follows_prose || key < KEY_TITLE) {
			FAIL(reader, reader->origin,
			     "this line has no '='; write it as KEY = VALUE, or start it with # "
			     "for a comment");
		} else if (!has_advised) {
			ADD_PROBLEM(reader, SEVERITY_ADVICE, reader->origin,
			            "Luanti skips this line; put a text of several lines between "
			            "lines of " QUOTES);
			has_advised = true;
		}
	}
}

/* ---- Dependencies ---- */

static void add_dependency(struct mod_reader *reader, struct dependencies *list, const char *name,
                           struct origin origin, enum key key)
{
	const char *fault = name_fault(name);
	if (!fault) {
		LIST_ADD(reader->arena, &list->names, name);
		LIST_ADD(reader->arena, &list->lines, origin.line);
	} else if (key == KEY_DEPENDS && !problems_error(&reader->out->problems)) {
		FAIL(reader, origin, "the dependency '%s' %s; write only the name of a mod", name,
		     fault);
	}
}

static void add_rule(struct mod_reader *reader, enum key key, const struct dependencies *list,
                     struct origin origin)
{
	mod_add_list(reader->arena, reader->out, keys[key].ours, &list->names, list->lines.at,
	             origin);
}

/* Luanti takes out all white space, even within a name, and then cuts at the commas. */
static void read_dependency_setting(struct mod_reader *reader, enum key key)
{
	char *rest = arena_text(reader->arena, reader->settings[key].text), *end = rest;
	if (!rest)
		return;
	for (const char *at = rest; *at; at++)
		if (!strchr(BLANKS, *at))
			*end++ = *at;
	*end = '\0';
	struct dependencies list = { 0 };
	for (const char *name; (name = strsep(&rest, ","));)
		if (*name)
			add_dependency(reader, &list, name, reader->settings[key].origin, key);
	add_rule(reader, key, &list, reader->settings[key].origin);
}

/* A name a line. What follows its last letter, digit or '_' is marks, of which '?' is optional. */
static void read_depends_txt(struct mod_reader *reader)
{
	struct dependencies required = { 0 }, optional = { 0 };
	open_file(reader, "depends.txt");
	for (char *line; (line = next_line(reader));) {
		char *marks = line + strlen(line);
		while (marks > line && !strchr(NAME_CHARACTERS, marks[-1]))
			marks--;
		const bool is_optional = strchr(marks, '?');
		*marks = '\0';
		if (*line)
			add_dependency(reader, is_optional ? &optional : &required, line,
			               reader->origin, is_optional ? KEY_OPTIONAL : KEY_DEPENDS);
	}
	add_rule(reader, KEY_DEPENDS, &required, (struct origin){ "depends.txt", 1 });
	add_rule(reader, KEY_OPTIONAL, &optional, (struct origin){ "depends.txt", 1 });
}

/* ---- The record ---- */

static bool has_inner_id(const struct mod_reader *reader, const char *id)
{
	const struct name own = name_of(reader->arena, id);
	LIST_EACH (inner, &reader->source->inner_ids)
		if (strcmp(name_of(reader->arena, *inner).key, own.key) == 0)
			return true;
	return false;
}

static void add_id(struct mod_reader *reader)
{
	const char *given = reader->settings[KEY_NAME].text;
	const struct origin origin =
		given ? reader->settings[KEY_NAME].origin : (struct origin){ "", 0 };
	const char *name = given && *given ? given : reader->source->name;
	const char *id = mod_id(reader->arena, name);
	/* A dependency always means the mod, and no mod's name has a '-'. */
	while (has_inner_id(reader, id))
		id = arena_printf(reader->arena, "%s-modpack", id);
	mod_add_text(reader->arena, reader->out, "ID", id, origin);
	if (reader->source->is_modpack)
		return;
	if (given && !*given)
		FAIL(reader, origin, "the name is empty; give one of a-z, 0-9 and _");
	else if (name[strspn(name, NAME_CHARACTERS)])
		ADD_PROBLEM(reader, SEVERITY_WARNING, origin,
		            "Luanti refuses the name '%s'; give the mod one of a-z, 0-9 and _, as "
		            "'name = ...' in mod.conf",
		            name);
}

static void read_mod(struct arena *arena, const struct mod_source *source, struct mod_values *out)
{
	struct mod_reader reader = { .arena = arena, .source = source, .out = out };
	read_settings(&reader, source->is_modpack ? "modpack.conf" : "mod.conf");
	add_id(&reader);
	for (unsigned key = KEY_TITLE; key < KEY_COUNT; key++)
		if (reader.settings[key].text)
			mod_add_text(arena, out, keys[key].ours, reader.settings[key].text,
			             reader.settings[key].origin);
	if (source->is_modpack) {
		mod_add_list(arena, out, "recommends", &source->member_ids, NULL,
		             (struct origin){ "", 0 });
	} else if (reader.settings[KEY_DEPENDS].text || reader.settings[KEY_OPTIONAL].text) {
		read_dependency_setting(&reader, KEY_DEPENDS);
		read_dependency_setting(&reader, KEY_OPTIONAL);
	} else {
		read_depends_txt(&reader);
	}
}

const struct format format_luanti = {
	.name = "luanti",
	.shape = SHAPE_FOLDER,
	.shared_files = (const char *const[]){ "/textures", "/sounds", "/models", "/media",
	                                       "/locale/*.tr", NULL },
	.mod_files = (const char *const[]){ "mod.conf", "init.lua", NULL },
	.modpack_files = (const char *const[]){ "modpack.conf", "modpack.txt", NULL },
	.read = read_mod,
	.loads_every_link = true,
};
