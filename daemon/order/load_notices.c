/* What a person should hear about the packs that a load names: nested ones left out, newer
 * versions, and aliases that others have. */
#include "daemon/order/advice.h"
#include "daemon/order/request.h"

static void tell_nested(const struct situation *after, const struct state_index *index,
                        const struct pack *pack, struct tally *tally)
{
	const pack_array nested = catalog_nested(index->arena, index->catalog, pack);
	text_list ids = { 0 };
	LIST_EACH (inner, &nested)
		if (index_find(index, &(*inner)->id) == MAP_NONE &&
		    (inner == nested.at || !name_same(&inner[-1]->id, &(*inner)->id)))
			LIST_ADD(index->arena, &ids, (*inner)->id.text);
	if (ids.count)
		tally_notice(tally, "%s has nested packs that are not loaded: %s%s", pack->id.text,
		             texts_join(index->arena, &ids, ", ", MOST_NAMED),
		             advise_load(index->arena, after, ids.at[0]));
}

static void tell_overridden(const struct situation *after, struct state_index *index,
                            const struct pack *pack, struct tally *tally)
{
	const uint32_t own = index_find(index, &pack->id);
	LIST_EACH (offer, &pack->offers) {
		const struct term term = { .word = offer->name };
		const index_list providers =
			index_matches(index, &(struct spec){ offer->name.key, &term, 1 });
		const uint32_t winner = providers.count ? providers.at[providers.count - 1] : own;
		if (winner <= own || index_find(index, &offer->name) != MAP_NONE)
			continue;
		tally_notice(tally, "%s is loaded, but %s comes later and provides %s%s",
		             pack->id.text, index->state->members.at[winner].id.text,
		             offer->name.text,
		             advise_move_last(index->arena, after, pack->id.text));
		return;
	}
}

/* Whoever has installed a newer version and loads it again expects to get it. */
static void tell_newer(const struct situation *after, struct arena *arena,
                       const struct clause *goal, struct tally *tally)
{
	const struct pack *pack = goal->met->pack;
	LIST_EACH (option, &goal->providers->options) {
		const struct pack *newer = option->candidate->pack;
		if (option->candidate->copies != goal->met->copies ||
		    version_compare(&newer->version, &pack->version) <= 0)
			continue;
		tally_notice(tally, "%s stays loaded, though there is a version %s%s",
		             pack_label(arena, pack), newer->version_text,
		             advise_load(arena, after, exact_spec(arena, newer)));
		return;
	}
}

void tell_of_named(const struct situation *now, const struct formula *formula,
                   const struct state *result)
{
	const struct situation after = { now->catalog, result, result, now->holds };
	struct state_index index = index_state(formula->arena, formula->catalog, result);
	struct tally nested = { formula->report, "packs have nested ones that are not loaded", 0 };
	struct tally overridden = { formula->report, "packs are overridden", 0 };
	struct tally older = { formula->report, "packs have newer versions", 0 };
	LIST_EACH (goal, &formula->root->clauses) {
		if (is_current(goal->met)) {
			tell_overridden(&after, &index, goal->met->pack, &overridden);
			tell_newer(&after, formula->arena, goal, &older);
		} else {
			tell_nested(&after, &index, goal->met->pack, &nested);
		}
	}
	tally_finish(&older);
	tally_finish(&nested);
	tally_finish(&overridden);
}
