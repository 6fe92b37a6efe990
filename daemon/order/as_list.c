/* A list that gives an order from nothing. Every pack has a line, which also declines what the pack
 * recommends and the order lacks. */
#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

static bool has_version(const struct pack *pack, const struct pack *other)
{
	return version_compare(&pack->version, &other->version) == 0;
}

/* The spec that was asked for, else the id, unless that would prefer another version. */
static const char *plain_spec(const struct state_index *index, const struct member *member)
{
	const struct pack *pack = member->pack;
	LIST_EACH (want, &member->wants) {
		struct spec spec;
		if (spec_parse(index->arena, want->spec, &spec) || spec.count > 1 ||
		    !spec_names(&spec, &pack->id))
			continue;
		const pack_array fitting = spec_candidates(index->arena, index->catalog, &spec);
		if (fitting.count && has_version(fitting.at[0], pack))
			return want->spec;
	}
	return has_version(catalog_copies(index->catalog, &pack->id).at[0], pack)
	               ? pack->id.text
	               : exact_spec(index->arena, pack);
}

static struct want plain_line(struct state_index *index, const struct member *member)
{
	struct want line = { .spec = plain_spec(index, member) }, declined = { 0 };
	line.no_recommends = wants_line(index->arena, &member->wants, &member->id).no_recommends;
	LIST_EACH (rule, &member->pack->rules) {
		if (line.no_recommends || rule->kind != RULE_RECOMMENDS ||
		    index_matches(index, &rule->spec).count)
			continue;
		for (size_t i = 0; i < rule->spec.count; i++) {
			const struct name *name = term_name(index->catalog, &rule->spec.terms[i]);
			if (index_find(index, name) == MAP_NONE)
				LIST_ADD(index->arena, &declined.without, name->text);
		}
	}
	return want_merge(index->arena, &line, &declined);
}

/* It leaves nothing to choose. */
static struct want strict_line(const struct state_index *index, const struct member *member)
{
	const struct pack *pack = member->pack;
	struct want line = { .spec = catalog_copies(index->catalog, &pack->id).count > 1
		                             ? exact_spec(index->arena, pack)
		                             : pack->id.text };
	LIST_EACH (rule, &pack->rules)
		line.no_recommends |= rule->kind == RULE_RECOMMENDS;
	return line;
}

static const char *list_text(struct state_index *index, bool is_strict)
{
	struct list_file list = { 0 };
	LIST_EACH (member, &index->state->members)
		LIST_ADD(index->arena, &list.lines,
		         (struct list_line){ .want = is_strict ? strict_line(index, member)
		                                               : plain_line(index, member) });
	struct buffer *text = arena_buffer(index->arena);
	list_file_write(&list, text);
	return buffer_text(text);
}

static bool gives(const char *text, const struct state_index *index, struct report *trial)
{
	const struct situation fresh = situation_fresh(index->catalog);
	struct list_file list;
	struct state given;
	return list_file_parse("the list", text, strlen(text), &list, trial) &&
	       resolve_list(&fresh, &list, &given, trial) &&
	       !state_steps(trial->arena, index->state, &given, NULL).count;
}

const char *order_as_list(const struct catalog *catalog, const struct state *saved,
                          struct report *report)
{
	struct arena *arena = report->arena;
	const struct state enabled = state_enabled(arena, saved);
	LIST_EACH (member, &enabled.members) {
		if (!member->pack) {
			report_format(report, PACK_ERROR_REFUSED, "%s",
			              why_absent(arena, catalog, &enabled, &member->id));
			return NULL;
		}
	}
	struct state_index index = index_state(arena, catalog, &enabled);
	for (int is_strict = 0; is_strict < 2; is_strict++) {
		struct report trial = report_for_thread(report, arena);
		const char *text = list_text(&index, is_strict);
		if (gives(text, &index, &trial))
			return text;
	}
	if (report_progress(report, "solving", 0, 0))
		report_format(report, PACK_ERROR_REFUSED,
		              "no list gives this order: an edit has broken a rule of its packs\n"
		              "  try: packctl status, which says how to mend it");
	return NULL;
}
