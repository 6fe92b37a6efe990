#include "daemon/index/pack/spec.h"

#include "daemon/index/info/foreign.h"
#include "daemon/index/info/text.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define OPERATORS "<>=!"
#define WORD_ENDS BLANKS OPERATORS ",|"

enum { LONGEST_WORD = 512 };

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool at_operator(const char *text)
{
	return *text && strchr(OPERATORS, *text);
}

static unsigned relations_of(const char *text, size_t length)
{
	static const struct {
		char text[3];
		unsigned allowed;
	} operators[] = {
		{ "=", RELATION_EQUAL },
		{ "==", RELATION_EQUAL },
		{ "!=", RELATION_LESS | RELATION_GREATER },
		{ "<", RELATION_LESS },
		{ "<=", RELATION_LESS | RELATION_EQUAL },
		{ ">", RELATION_GREATER },
		{ ">=", RELATION_GREATER | RELATION_EQUAL },
	};
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (strlen(operators[i].text) == length &&
		    memcmp(operators[i].text, text, length) == 0)
			return operators[i].allowed;
	return 0;
}

/* Each of these steps *at past what it reads, and returns NULL or what is wrong. */

static const char *read_bound(struct arena *arena, const char **at, struct bound *bound)
{
	const char *sign = *at;
	const size_t sign_length = strspn(sign, OPERATORS);
	bound->allowed = relations_of(sign, sign_length);
	if (!bound->allowed)
		return arena_printf(arena, "'%s' is no operator; use =, !=, <, <=, > or >=",
		                    arena_slice(arena, sign, sign_length));
	const char *start = skip_blanks(sign + sign_length);
	const size_t length = strcspn(start, WORD_ENDS);
	if (length == 0)
		return arena_printf(arena, "a version must follow '%s', as in a.b>=1.2",
		                    arena_slice(arena, sign, sign_length));
	const char *version = arena_slice(arena, start, length);
	*at = skip_blanks(start + length);
	if (version_parse(version, &bound->version))
		return NULL;
	return arena_printf(arena,
	                    "'%s' is no version; write up to four numbers and an optional label, "
	                    "as in 1.2 or 1.2.3-beta",
	                    version);
}

static const char *read_bounds(struct arena *arena, const char **at, struct term *term)
{
	LIST(struct bound) bounds = { 0 };
	while (at_operator(*at)) {
		struct bound bound;
		const char *fault = read_bound(arena, at, &bound);
		if (fault)
			return fault;
		LIST_ADD(arena, &bounds, bound);
		if (**at == ',' && at_operator(skip_blanks(*at + 1)))
			*at = skip_blanks(*at + 1);
	}
	term->bounds = bounds.at;
	term->bound_count = bounds.count;
	return NULL;
}

/* In "NAME_VERSION", the VERSION, which may have a '_' of its own; else NULL. */
static const char *version_suffix(const char *word)
{
	struct version version;
	for (size_t at = strnlen(word, LONGEST_WORD); at-- > 1;)
		if (word[at] == '_' && version_parse(word + at + 1, &version))
			return word + at + 1;
	return NULL;
}

static const char *read_word(struct arena *arena, const char **at, struct term *term)
{
	if (foreign_comment(*at))
		return foreign_comment(*at);
	const size_t length = strcspn(*at, WORD_ENDS);
	if (length == 0)
		return **at ? arena_printf(arena, "a pack's name must come before '%c'", **at)
		            : "a pack's name must follow '|'";
	/* Most specs are one word, which can share the spec's text. */
	const char *word = (*at)[length] ? arena_slice(arena, *at, length) : *at;
	*at = skip_blanks(*at + length);
	term->word = name_of(arena, word);
	const char *version = version_suffix(word);
	if (version) {
		struct bound *exact = NEW(arena, struct bound);
		exact->allowed = RELATION_EQUAL;
		version_parse(version, &exact->version);
		term->exact = exact;
		term->stem = name_of(arena, arena_slice(arena, word, (size_t)(version - 1 - word)));
	}
	const char *fault = name_fault(version ? term->stem.text : word);
	return fault ? arena_printf(arena, "the name '%s' %s", word, fault) : NULL;
}

static const char *read_term(struct arena *arena, const char **at, struct term *term)
{
	const char *fault = read_word(arena, at, term);
	if (!fault)
		fault = read_bounds(arena, at, term);
	if (!fault && **at == ',')
		return "a ',' only joins the bounds of one pack, as in a.b>=1.2,<2; give each pack "
		       "as a spec of its own";
	return fault;
}

static char *trimmed(struct arena *arena, const char *text, size_t length)
{
	const char *end = text + length;
	for (const char *before = NULL, *after = NULL; text != before || end != after;) {
		before = text;
		after = end;
		text_trim(&text, &end);
		text += text < end && strchr("\r\n", *text);
		end -= text < end && strchr("\r\n", end[-1]);
	}
	return arena_slice(arena, text, (size_t)(end - text));
}

const char *spec_parse(struct arena *arena, const char *text, struct spec *spec)
{
	*spec = (struct spec){ .text = trimmed(arena, text, strlen(text)) };
	const char *at = spec->text;
	if (!*at)
		return "it is empty; name a pack, as in org.example.maps";
	LIST(struct term) terms = { NEW(arena, struct term), 0, 1 };
	for (bool more = true; more;) {
		struct term term = { 0 };
		const char *fault = read_term(arena, &at, &term);
		if (fault)
			return fault;
		LIST_ADD(arena, &terms, term);
		more = *at != '\0';
		if (*at == '|')
			at = skip_blanks(at + (at[1] == '|' ? 2 : 1));
	}
	spec->terms = terms.at;
	spec->count = terms.count;
	return NULL;
}

/* What may stand between the items of a list that is written as one text. */
static const char *const commas[] = { ",", NULL };
static const char *const spec_separators[] = { ",",     ";",   "，",   "；",  "、",
	                                       " and ", " & ", " && ", " + ", NULL };

/* The length of the item that starts `text`. *next is the one after. A comma that joins bounds
 * separates nothing. */
static size_t item_length(const char *text, const char *const *separators, const char **next)
{
	size_t length = 0;
	for (; text[length]; length++) {
		for (const char *const *mark = separators; *mark; mark++) {
			if (text[length] != **mark ||
			    strncmp(text + length, *mark, strlen(*mark)) != 0)
				continue;
			*next = text + length + strlen(*mark);
			if (!at_operator(skip_blanks(*next)))
				return length;
		}
	}
	*next = text + length;
	return length;
}

/* Takes off a pair of marks that encloses all of `text`. */
static char *unwrapped(struct arena *arena, char *text, const char *open, const char *close)
{
	const size_t length = strlen(text), marks = strlen(open) + strlen(close);
	return length >= marks && strncmp(text, open, strlen(open)) == 0 &&
	                       strcmp(text + length - strlen(close), close) == 0
	               ? trimmed(arena, text + strlen(open), length - marks)
	               : text;
}

static char *unquoted(struct arena *arena, char *text)
{
	static const char *const pairs[][2] = { { "\"", "\"" }, { "'", "'" }, { "“", "”" },
		                                { "„", "“" },   { "‘", "’" }, { "«", "»" } };
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		text = unwrapped(arena, text, pairs[i][0], pairs[i][1]);
	return text;
}

char *without_comment(struct arena *arena, const char *text)
{
	const char *mark = strchr(text, '#');
	while (mark && mark > text && !strchr(BLANKS, mark[-1]))
		mark = strchr(mark + 1, '#');
	return trimmed(arena, text, mark ? (size_t)(mark - text) : strlen(text));
}

char *without_punctuation(struct arena *arena, const char *text)
{
	const char *bare = without_comment(arena, text);
	const char *slashes = strstr(bare, " //");
	size_t length = slashes ? (size_t)(slashes - bare) : strlen(bare);
	while (length > 0 && strchr(";,", bare[length - 1]))
		length--;
	return unquoted(arena, trimmed(arena, bare, length));
}

static text_list split(struct arena *arena, const char *text, const char *const *separators)
{
	text_list items = { 0 };
	text = unwrapped(arena, unwrapped(arena, without_comment(arena, text), "<", ">"), "[", "]");
	for (const char *next; *text; text = next) {
		char *item =
			unquoted(arena, trimmed(arena, text, item_length(text, separators, &next)));
		if (*item)
			LIST_ADD(arena, &items, item);
	}
	return items;
}

text_list items_split(struct arena *arena, const char *text)
{
	return split(arena, text, commas);
}

text_list specs_split(struct arena *arena, const char *text)
{
	/* Left whole, so that spec_parse() says that it is a comment. */
	const bool is_comment = foreign_comment(skip_blanks(text));
	return split(arena, text, is_comment ? (const char *const[]){ NULL } : spec_separators);
}

const char *spec_unmarked_choice(const struct spec *spec, bool is_list_item)
{
	if (spec->count < 2 || strchr(spec->text, '|'))
		return NULL;
	bool names_only = true;
	for (size_t i = 1; i < spec->count; i++)
		names_only = names_only && !strchr("(^~+&@", *spec->terms[i].word.text);
	if (names_only && is_list_item)
		return NULL;
	return "a space separates alternatives, of which only one is loaded; put ',' between packs "
	       "that are all wanted, '|' between alternatives, and write a version as in a.b>=1.2";
}

const char *spec_stray_version(struct arena *arena, const struct spec *spec)
{
	struct version version;
	if (spec->count < 2 || strchr(spec->text, '|'))
		return NULL;
	for (size_t i = 1; i < spec->count; i++) {
		const char *word = spec->terms[i].word.text;
		if (version_parse(word, &version))
			return arena_printf(
				arena,
				"'%s' reads as the name of another pack; for a version, "
				"write %s=%s",
				word, spec->terms[i - 1].word.text, word);
	}
	return NULL;
}

bool bounds_allow(const struct bound *bounds, size_t count, const struct version *version)
{
	for (size_t i = 0; i < count; i++) {
		const int order = version_compare_to_bound(version, &bounds[i].version);
		const unsigned relation = order < 0   ? RELATION_LESS
		                          : order > 0 ? RELATION_GREATER
		                                      : RELATION_EQUAL;
		if (!(bounds[i].allowed & relation))
			return false;
	}
	return true;
}

static bool term_allows(const struct term *term, const struct name *name,
                        const struct version *version)
{
	const bool is_named =
		name_same(&term->word, name) || (term->stem.text && name_same(&term->stem, name) &&
	                                         bounds_allow(term->exact, 1, version));
	return is_named && bounds_allow(term->bounds, term->bound_count, version);
}

bool spec_takes(const struct spec *spec, const struct name *name, const struct version *version)
{
	for (size_t i = 0; i < spec->count; i++)
		if (term_allows(&spec->terms[i], name, version))
			return true;
	return false;
}

bool spec_names(const struct spec *spec, const struct name *name)
{
	for (const struct term *term = spec->terms; term < spec->terms + spec->count; term++)
		if (name_same(&term->word, name) ||
		    (term->stem.text && name_same(&term->stem, name)))
			return true;
	return false;
}
