#include "daemon/index/pack/keys.h"

#include "daemon/index/info/spelling.h"
#include "daemon/support/map.h"
#include "libpack/common/unicode.h"

#include <inttypes.h>

#define BLANKS " \t\r\n"

enum { PROBLEM_LIMIT = 100 };

/* The rules come first, in the order of enum rule_kind. Then come the other keys that decide what
 * a pack does, and from KEY_TITLE on those that only describe it. */
enum key {
	KEY_ID = RULE_LOAD_BEFORE + 1,
	KEY_VERSION,
	KEY_ALIAS,
	KEY_IMPORT_PATH,
	KEY_ON_LOAD,
	KEY_ON_UNLOAD,
	KEY_TITLE,
	KEY_TAGS,
	KEY_COUNT = KEY_TAGS + 5 /* the rest are only shown */
};

static const char *const key_names[KEY_COUNT] = {
	"requires", "recommends", "extras",  "conflicts",  "loadAfter", "loadBefore",
	"ID",       "version",    "alias",   "importPath", "onLoad",    "onUnload",
	"title",    "tags",       "license", "author",     "contact",   "notes",
};

/* What other package formats call our keys. */
static const struct {
	const char *word;
	unsigned key;
} synonyms[] = {
	{ "depends", RULE_REQUIRES },       { "dependencies", RULE_REQUIRES },
	{ "requirements", RULE_REQUIRES },  { "dependsOn", RULE_REQUIRES },
	{ "suggests", RULE_EXTRAS },        { "conflictsWith", RULE_CONFLICTS },
	{ "needs", RULE_REQUIRES },         { "optionalDepends", RULE_LOAD_AFTER },
	{ "incompatible", RULE_CONFLICTS }, { "breaks", RULE_CONFLICTS },
	{ "provides", KEY_ALIAS },          { "aliases", KEY_ALIAS },
};

struct key_reader {
	struct pack *pack;
	struct arena *arena, *scratch;
	const struct info_value *known[KEY_COUNT];
	/* Gathered in `scratch`, so that the record holds no spare room. */
	LIST(struct rule) rules;
	LIST(struct offer) offers;
	struct map offered;
	size_t problem_count;
	bool has_error;
};

/* A generated Info can repeat one mistake without end. The first error is always kept. */
PRINTF_LIKE(4)
static void add_problem(struct key_reader *reader, enum severity severity, struct origin origin,
                        const char *format, ...)
{
	problem_list *problems = &reader->pack->problems;
	const bool first_error = severity == SEVERITY_ERROR && !reader->has_error;
	reader->has_error = reader->has_error || first_error;
	if (!first_error && ++reader->problem_count > PROBLEM_LIMIT) {
		if (reader->problem_count == PROBLEM_LIMIT + 1)
			problem_add(reader->arena, problems, SEVERITY_WARNING, origin,
			            "more problems follow; mend the first %d to see them",
			            PROBLEM_LIMIT);
		return;
	}
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(reader->scratch, format, arguments);
	va_end(arguments);
	problem_add(reader->arena, problems, severity, origin, "%s", message);
}

const char *rule_key(enum rule_kind kind)
{
	return key_names[kind];
}

static unsigned nearest_key(const char *word)
{
	for (unsigned key = 0; key < KEY_COUNT; key++)
		if (looks_like(word, key_names[key]))
			return key;
	for (size_t i = 0; i < COUNT_OF(synonyms); i++)
		if (looks_like(word, synonyms[i].word))
			return synonyms[i].key;
	return KEY_COUNT;
}

static void take_known_key(struct key_reader *reader, unsigned key, const struct info_value *value)
{
	const enum severity severity = key < KEY_TITLE ? SEVERITY_WARNING : SEVERITY_ADVICE;
	if (value->flags & INFO_REPEATED)
		add_problem(
			reader, severity, value->origin,
			"'%s' is given more than once, and only this last one counts; merge them",
			value->key);
	if (value->flags & INFO_SCRIPT && key < KEY_TITLE)
		add_problem(reader, severity, value->origin,
		            "'%s' has no effect, because '$' expressions are never evaluated; "
		            "write the value out",
		            value->key);
	else
		reader->known[key] = value;
}

static void classify_key(struct key_reader *reader, const struct info_value *value)
{
	for (unsigned key = 0; key < KEY_COUNT; key++) {
		if (value->key[0] == key_names[key][0] && strcmp(value->key, key_names[key]) == 0) {
			take_known_key(reader, key, value);
			return;
		}
	}
	const unsigned meant = nearest_key(value->key);
	if (meant < KEY_COUNT)
		add_problem(reader, meant < KEY_TITLE ? SEVERITY_WARNING : SEVERITY_ADVICE,
		            value->origin, "the key '%s' has no effect; did you mean '%s'?",
		            value->key, key_names[meant]);
}

/* "requires { ... }", and a rule in a block such as "package { ... }", are not the pack's rules. */
static void check_for_nested_rule(struct key_reader *reader, const struct info_value *value)
{
	static const char *const wrappers[] = { "package.", "pack.", "info.", "metadata.", "mod." };
	const char *member = strchr(value->key, '.') + 1;
	for (unsigned key = RULE_REQUIRES; key <= RULE_LOAD_BEFORE; key++) {
		const size_t length = strlen(key_names[key]);
		if (member == value->key + length + 1 &&
		    strncmp(value->key, key_names[key], length) == 0 &&
		    strcmp(member, "__type__") == 0)
			add_problem(reader, SEVERITY_WARNING, value->origin,
			            "a block named '%s' has no effect; write %s <a.b, c.d>",
			            key_names[key], key_names[key]);
		for (size_t i = 0; strcmp(member, key_names[key]) == 0 && i < COUNT_OF(wrappers);
		     i++)
			if (ascii_same(value->key, wrappers[i], strlen(wrappers[i])))
				add_problem(reader, SEVERITY_WARNING, value->origin,
				            "'%s' has no effect inside a block; move it to the top "
				            "level",
				            member);
	}
}

/* The text of a key that takes one; NULL if it is absent or empty. */
static const char *single_text(struct key_reader *reader, unsigned key)
{
	const struct info_value *value = reader->known[key];
	if (value && value->count > 1)
		add_problem(reader, SEVERITY_WARNING, value->origin,
		            "'%s' takes one value, so only the first counts", value->key);
	return value && value->count && *value->items[0] ? value->items[0] : NULL;
}

/* The id that the names in the first `length` bytes of `path` give, if only plain versions are
 * taken off them. NULL if the last is no pack's name. */
static const char *id_from_names(struct arena *arena, const char *path, size_t length,
                                 unsigned depth)
{
	size_t start = length;
	while (start > 0 && path[start - 1] != '/')
		start--;
	if (!is_pack_name(path + start, length - start))
		return NULL;
	const char *outer =
		depth && start ? id_from_names(arena, path, start - 1, depth - 1) : NULL;
	return name_prefix(arena, outer, arena_slice(arena, path + start, length - start));
}

static void read_former_id(struct key_reader *reader)
{
	struct pack *pack = reader->pack;
	const struct pack_site *site = &pack->site;
	if (site->name || !strchr(site->path, '_'))
		return;
	const char *id = id_from_names(reader->scratch, site->path, strlen(site->path),
	                               site->prefix ? site->depth : 0);
	if (!id || strcmp(id, pack->id.text) == 0)
		return;
	const struct name former = name_of(reader->arena, arena_text(reader->arena, id));
	pack->former_id = arena_copy(reader->arena, &former, 1, sizeof former);
}

static void read_id(struct key_reader *reader)
{
	struct pack *pack = reader->pack;
	const char *given = single_text(reader, KEY_ID);
	if (given && strcmp(without_punctuation(reader->scratch, given), given) != 0 &&
	    !id_fault(given))
		add_problem(reader, SEVERITY_WARNING, reader->known[KEY_ID]->origin,
		            "the quotes or ';' in %s are part of the id, as 'ID:' takes all the "
		            "rest of its line; remove them",
		            given);
	pack->nested_prefix = arena_text(
		reader->arena, name_prefix_given(reader->scratch, pack->site.prefix,
	                                         site_name(&pack->site), pack->version_text));
	const char *id = given ? given : pack->nested_prefix;
	pack->id = name_of(reader->arena, id);
	if (!given)
		read_former_id(reader);
	const char *fault = id_fault(id);
	if (fault && given)
		add_problem(reader, SEVERITY_ERROR, reader->known[KEY_ID]->origin,
		            "the id '%s' %s; choose another", id, fault);
	else if (fault)
		add_problem(reader, SEVERITY_ERROR, (struct origin){ "", 0 },
		            "the id '%s' %s; rename %s, or give it an 'ID' in its Info", id, fault,
		            pack->site.prefix && id_fault(pack->site.prefix) ? "the pack around it"
		                                                             : "the pack");
}

static const char *version_spelling(struct arena *arena, const struct version *version)
{
	size_t count = COUNT_OF(version->numbers);
	while (count > 2 && !version->numbers[count - 1])
		count--;
	const char *text = "";
	for (size_t i = 0; i < count; i++)
		text = arena_printf(arena, "%s%s%" PRIu64, text, i ? "." : "", version->numbers[i]);
	return version->label ? arena_printf(arena, "%s with the label '%s'", text, version->label)
	                      : text;
}

static void read_version(struct key_reader *reader)
{
	struct pack *pack = reader->pack;
	const char *given = single_text(reader, KEY_VERSION);
	pack->version_text = given;
	if (given && version_parse(given, &pack->version))
		return;
	const char *counted;
	const bool is_partly_read =
		given &&
		version_parse_loosely(without_punctuation(reader->arena, given), &pack->version);
	if (is_partly_read) {
		counted = version_spelling(reader->scratch, &pack->version);
	} else {
		const char *named = file_name_version(reader->scratch, site_name(&pack->site));
		counted = named ? arena_text(reader->arena, named) : "0";
		version_parse(counted, &pack->version);
	}
	if (given)
		add_problem(reader, SEVERITY_WARNING, reader->known[KEY_VERSION]->origin,
		            "the version '%s' cannot be read%s, and counts as %s; write up to four "
		            "numbers and an optional label, as in 1.0 or 1.0-beta",
		            given, is_partly_read ? " in full" : "", counted);
	else
		pack->version_text = counted;
}

static text_list tags_of(struct key_reader *reader, const struct info_value *value)
{
	if (!value || value->flags & INFO_LIST)
		return info_items(value);
	text_list tags = { 0 };
	for (const char *at = value->items[0]; *(at += strspn(at, BLANKS ","));) {
		const size_t length = strcspn(at, BLANKS ",");
		LIST_ADD(reader->scratch, &tags, arena_slice(reader->scratch, at, length));
		at += length;
	}
	return texts_copy(reader->arena, &tags);
}

/* "a.b.pack" is nearly always a file's name for the pack a.b, but it is a possible id too, so it
 * gets both readings. */
static const char *with_plain_name(struct arena *scratch, const char *text)
{
	const size_t length = strcspn(text, BLANKS "<>=!");
	if (!is_pack_name(text, length))
		return text;
	return arena_printf(scratch, "%s | %.*s%s", text, (int)(length - strlen(".pack")), text,
	                    text + length);
}

static void add_rule(struct key_reader *reader, unsigned key, const char *text,
                     struct origin origin)
{
	struct rule rule = { .kind = (enum rule_kind)key, .origin = origin };
	const char *fault = spec_parse(reader->arena, text, &rule.spec);
	const char *widened =
		fault || rule.spec.count > 1 ? text : with_plain_name(reader->scratch, text);
	struct spec both;
	if (widened != text && !spec_parse(reader->arena, widened, &both))
		rule.spec = both;
	const char *warning = fault ? NULL : spec_stray_version(reader->scratch, &rule.spec);
	/* For the other rules, any alternative counts, so none is lost. */
	if (!fault && !warning && key <= RULE_EXTRAS)
		warning = spec_unmarked_choice(&rule.spec, reader->known[key]->flags & INFO_LIST);
	if (warning)
		add_problem(reader, SEVERITY_WARNING, origin, "%s '%s': %s", key_names[key], text,
		            warning);
	if (!fault)
		LIST_ADD(reader->scratch, &reader->rules, rule);
	else if (key == RULE_REQUIRES)
		add_problem(reader, SEVERITY_ERROR, origin, "requires '%s' cannot be read: %s",
		            text, fault);
	else
		add_problem(reader, SEVERITY_WARNING, origin, "%s '%s' is left out: %s",
		            key_names[key], text, fault);
}

static void add_offer(struct key_reader *reader, enum name_kind kind, const char *text,
                      struct origin origin)
{
	const char *noun = kind == NAME_ALIAS ? "alias" : "asset", *fault = name_fault(text);
	if (fault) {
		add_problem(reader, SEVERITY_WARNING, origin,
		            "the %s '%s' is left out, because its name %s; rename it", noun, text,
		            fault);
		return;
	}
	const struct offer offer = { kind, name_of(reader->arena, arena_text(reader->arena, text)),
		                     origin };
	uint32_t *slot =
		map_slot(reader->scratch, &reader->offered, offer.name.key, offer.name.hash);
	if (*slot != MAP_NONE || name_same(&offer.name, &reader->pack->id)) {
		add_problem(reader, kind == NAME_ASSET ? SEVERITY_WARNING : SEVERITY_ADVICE, origin,
		            "the %s '%s' is left out, because the pack has that name already; "
		            "letter case does not count",
		            noun, text);
		return;
	}
	*slot = 0;
	LIST_ADD(reader->scratch, &reader->offers, offer);
}

static void read_rules(struct key_reader *reader, unsigned key)
{
	const struct info_value *value = reader->known[key];
	for (size_t i = 0; value && i < value->count; i++) {
		const text_list specs = specs_split(reader->scratch, value->items[i]);
		LIST_EACH (spec, &specs)
			add_rule(reader, key, *spec, info_item_origin(value, i));
	}
}

static void read_aliases(struct key_reader *reader)
{
	const struct info_value *value = reader->known[KEY_ALIAS];
	if (!value)
		return;
	const text_list names = value->flags & INFO_LIST
	                                ? info_items(value)
	                                : specs_split(reader->scratch, value->items[0]);
	for (size_t i = 0; i < names.count; i++)
		add_offer(reader, NAME_ALIAS, names.at[i], info_item_origin(value, i));
}

static void read_asset(struct key_reader *reader, const struct info_value *value)
{
	const size_t length = info_block_name(value, "asset");
	if (!length)
		return;
	char *name = NEW_ARRAY(reader->scratch, char, sizeof "asset." + length);
	memcpy(stpcpy(name, "asset."), value->key, length);
	add_offer(reader, NAME_ASSET, name, value->origin);
}

#define COPY_LIST(arena, to, from)                                                    \
	((to)->at = arena_copy(arena, (from)->at, (from)->count, sizeof *(from)->at), \
	 (to)->count = (to)->room = (from)->count)

void pack_interpret(struct pack *pack, struct arena *scratch)
{
	struct key_reader reader = { .pack = pack, .arena = &pack->arena, .scratch = scratch };
	const struct info *info = &pack->info;
	COPY_LIST(reader.arena, &pack->problems, &info->problems);
	for (size_t i = 0; i < info->count; i++)
		if (!strchr(info->values[i].key, '.'))
			classify_key(&reader, &info->values[i]);
		else
			check_for_nested_rule(&reader, &info->values[i]);

	read_version(&reader);
	read_id(&reader);
	const char *title = single_text(&reader, KEY_TITLE);
	pack->title = title ? title : "";
	pack->tags = tags_of(&reader, reader.known[KEY_TAGS]);
	pack->import_paths = info_items(reader.known[KEY_IMPORT_PATH]);
	for (unsigned key = RULE_REQUIRES; key <= RULE_LOAD_BEFORE; key++)
		read_rules(&reader, key);
	read_aliases(&reader);
	for (size_t i = 0; i < info->count; i++)
		read_asset(&reader, &info->values[i]);

	COPY_LIST(reader.arena, &pack->rules, &reader.rules);
	COPY_LIST(reader.arena, &pack->offers, &reader.offers);
	pack->invalid = problems_error(&pack->problems);
}
