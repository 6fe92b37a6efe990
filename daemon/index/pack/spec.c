#include "daemon/index/pack/spec.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define OPERATORS "<>=!"
#define WORD_ENDS BLANKS OPERATORS ",|"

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

static const char *read_word(struct arena *arena, const char **at, struct term *term)
{
	const size_t length = strcspn(*at, WORD_ENDS);
	if (length == 0)
		return **at ? arena_printf(arena, "a pack's name must come before '%c'", **at)
		            : "a pack's name must follow '|'";
	/* Most specs are one word, which can share the spec's text. */
	const char *word = (*at)[length] ? arena_slice(arena, *at, length) : *at;
	*at = skip_blanks(*at + length);
	term->word = name_of(arena, word);
	const char *version = name_version(word);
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
	for (; length > 0 && strchr(BLANKS, *text); length--)
		text++;
	while (length > 0 && strchr(BLANKS, text[length - 1]))
		length--;
	return arena_slice(arena, text, length);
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

/* Up to a comma that joins no bounds. */
static size_t spec_length(const char *text)
{
	size_t length = strcspn(text, ",");
	while (text[length] && at_operator(skip_blanks(text + length + 1)))
		length += 1 + strcspn(text + length + 1, ",");
	return length;
}

/* Takes off a pair such as "<>" that encloses all of `text`. */
static char *unwrapped(struct arena *arena, char *text, const char *pair)
{
	const size_t length = strlen(text);
	return length > 1 && text[0] == pair[0] && text[length - 1] == pair[1]
	               ? trimmed(arena, text + 1, length - 2)
	               : text;
}

char *without_comment(struct arena *arena, const char *text)
{
	const char *mark = strchr(text, '#');
	while (mark && mark > text && !strchr(BLANKS, mark[-1]))
		mark = strchr(mark + 1, '#');
	return trimmed(arena, text, mark ? (size_t)(mark - text) : strlen(text));
}

text_list specs_split(struct arena *arena, const char *text)
{
	text_list specs = { 0 };
	text = unwrapped(arena, unwrapped(arena, without_comment(arena, text), "<>"), "[]");
	while (*text) {
		const size_t length = spec_length(text);
		const char *spec = unwrapped(arena, trimmed(arena, text, length), "\"\"");
		if (*spec)
			LIST_ADD(arena, &specs, spec);
		text += length + (text[length] == ',');
	}
	return specs;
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
