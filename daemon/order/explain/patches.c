#include "daemon/order/explain/patches.h"

#define PATCH_ADVICE "\n  try: adding to packd.conf: "

const char *provided_text(struct arena *arena, const struct patch_item *item)
{
	return arena_printf(arena, "the game provides %s (%s)", item->spec.text,
	                    origin_text(arena, "", item->origin));
}

const char *provided_hints(struct arena *arena, const struct catalog *catalog,
                           const struct spec *spec)
{
	const char *hints = "";
	LIST_EACH (item, &catalog->config.patches.provided)
		if (spec_names(spec, term_name(catalog, item->spec.terms)))
			hints = arena_printf(arena, "%s\n  %s", hints, provided_text(arena, item));
	return hints;
}

/* The requirement for any version, if that helps; else NULL. */
static const char *loosened(struct arena *arena, const struct catalog *catalog,
                            const struct rule *rule)
{
	text_list names = { 0 };
	bool has_versions = false;
	for (size_t i = 0; i < rule->spec.count; i++) {
		const struct term *term = &rule->spec.terms[i];
		const struct name *name = term_name(catalog, term);
		has_versions |= term->bound_count || name != &term->word;
		LIST_ADD(arena, &names, name->text);
	}
	const char *text = texts_join(arena, &names, " | ", names.count);
	struct spec spec;
	return rule->kind == RULE_REQUIRES && has_versions && !spec_parse(arena, text, &spec) &&
	                       spec_candidates(arena, catalog, &spec).count
	               ? text
	               : NULL;
}

static void write_list(struct buffer *out, const char *key, const text_list *items)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
	if (!items->count)
		return;
	buffer_printf(out, " %s <", key);
	LIST_EACH (item, items)
		buffer_printf(out, (*item)[strspn(*item, plain)] ? "%s\"%s\"" : "%s%s",
		              item > items->at ? ", " : "", *item);
	buffer_add_text(out, ">");
}

const char *patch_against(struct arena *arena, const struct catalog *catalog,
                          const struct pack *pack, const struct rule *rule, bool loosens)
{
	if (!catalog->config.path || is_from_patch(rule) || strchr(pack->id.text, '"') ||
	    strchr(rule->spec.text, '"'))
		return NULL;
	const struct name *name = term_name(catalog, rule->spec.terms);
	struct buffer *out = arena_buffer(arena);
	struct version version;
	/* A later version may have been mended by its author. */
	if (strcmp(pack->version_text, "0") != 0 && version_parse(pack->version_text, &version))
		buffer_printf(out, "patch \"%s<=%s\" {", pack->id.text, pack->version_text);
	else
		buffer_printf(out, "patch \"%s\" {", pack->id.text);
	write_list(out, "drop", &(text_list){ (const char *[]){ name->text }, 1, 1 });
	for (enum rule_kind kind = RULE_REQUIRES; kind <= RULE_LOAD_BEFORE; kind++) {
		text_list kept = { 0 };
		LIST_EACH (other, &pack->rules) {
			if (other->kind != kind || is_from_patch(other) ||
			    !spec_names(&other->spec, name))
				continue;
			const bool is_lifted = kind == rule->kind &&
			                       strcmp(other->spec.text, rule->spec.text) == 0;
			const char *text = !is_lifted ? other->spec.text
			                   : loosens  ? loosened(arena, catalog, rule)
			                              : NULL;
			if (text)
				LIST_ADD(arena, &kept, text);
		}
		write_list(out, rule_key(kind), &kept);
	}
	buffer_add_text(out, " }");
	return buffer_text(out);
}

const char *advise_patch(struct arena *arena, const struct catalog *catalog,
                         const struct pack *pack, const struct rule *rule, bool loosens)
{
	const char *patch = patch_against(arena, catalog, pack, rule, loosens);
	return patch ? arena_printf(arena, PATCH_ADVICE "%s", patch) : "";
}

const char *patch_advice_in(const char *message)
{
	const char *advice = strstr(message, PATCH_ADVICE);
	return advice ? advice : "";
}
