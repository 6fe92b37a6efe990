#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/order/state/match.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/effects.h"
#include "daemon/store/store.h"

#include <string.h>
#include <unistd.h>

static void add_once(struct arena *arena, pack_array *packs, const struct pack *pack)
{
	LIST_EACH (known, packs)
		if (*known == pack)
			return;
	LIST_ADD(arena, packs, pack);
}

static bool match_path(const struct catalog *catalog, const char *text, pack_array *found,
                       struct report *report)
{
	const char *path = path_tidy(text, report);
	if (!path)
		return false;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		if (strcmp(catalog->packs.at[i]->site.path, path) == 0)
			LIST_ADD(report->arena, found, catalog->packs.at[i]);
	}
	return found->count ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "no pack of this workspace is at %s\n  try: packctl list", path);
}

static bool match_spec(const struct snapshot *snapshot, const char *text, pack_array *found,
                       struct report *report)
{
	const struct catalog *catalog = snapshot->catalog;
	struct spec spec;
	if (!spec_read(catalog, text, &spec, report))
		return false;
	for (size_t i = 0; i < spec.count; i++) {
		const struct match match = term_match(catalog, &spec.terms[i]);
		for (size_t j = 0; j < match.packs.count; j++) {
			if (match_allows(&match, match.packs.at[j]))
				add_once(report->arena, found, match.packs.at[j]);
		}
	}
	const struct match first = term_match(catalog, &spec.terms[0]);
	if (!found->count && match_invalid_copy(&first))
		LIST_ADD(report->arena, found, match_invalid_copy(&first));
	if (found->count)
		return true;
	if (!first.packs.count)
		return report_fail(
			report, PACK_ERROR_REFUSED, "%s",
			why_absent(report->arena, catalog, &snapshot->order, first.name));
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "no pack matches %s\n  there is %s\n  try: packctl list %s", text,
	                   match_versions(report->arena, &first),
	                   shell_word(report->arena, first.name->text));
}

static bool refuse_ambiguous(const char *text, const pack_array *found, struct report *report)
{
	text_list lines = { 0 };
	LIST_EACH (pack, found)
		LIST_ADD(report->arena, &lines,
		         arena_printf(report->arena, "%s at %s", pack_label(report->arena, *pack),
		                      (*pack)->site.path));
	const struct pack *last = found->at[found->count - 1];
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s is ambiguous: it matches %zu packs\n  %s\n"
	                   "  try: name one by its version, as in %s=%s, or by its path",
	                   text, found->count,
	                   texts_join(report->arena, &lines, "\n  ", MOST_NAMED), last->id.text,
	                   last->version_text);
}

static const char *root_of(const struct catalog *catalog, const struct pack *pack)
{
	return catalog->config.roots.at[pack->site.root];
}

static bool may_remove(const struct snapshot *snapshot, const struct pack *pack,
                       struct report *report)
{
	const char *path = pack->site.path, *root = root_of(snapshot->catalog, pack);
	if (pack->site.parent_length)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s is nested in %.*s, and is part of it\n"
		                   "  try: remove the pack around it, or edit that pack",
		                   pack->id.text, (int)pack->site.parent_length, path);
	const size_t length = strlen(path);
	LIST_EACH (member, &snapshot->mod_list.members) {
		const char *other = member->pack       ? member->pack->site.path
		                    : member->disabled ? member->source
		                                       : "";
		if (strncmp(other, path, length) == 0 && (!other[length] || other[length] == '/'))
			return report_fail(
				report, PACK_ERROR_REFUSED, "%s is %s%s\n  try: %s",
				member->id.text,
				member->disabled ? "disabled, but in the load order" : "loaded",
				other[length] ? arena_printf(report->arena, ", and is nested in %s",
			                                     pack->id.text)
					      : "",
				unload_remedy(report->arena, &snapshot->mod_list, member));
	}
	return (strcmp(path, root) != 0 && access(root, W_OK) == 0) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s cannot be moved to a trash in %s\n"
	                   "  try: leave it there; a pack that is not loaded has no effect",
	                   path, root);
}

static bool choose(const struct snapshot *snapshot, const char *text, pack_array *chosen,
                   struct report *report)
{
	pack_array found = { 0 };
	if (!(*text == '/' ? match_path(snapshot->catalog, text, &found, report)
	                   : match_spec(snapshot, text, &found, report)))
		return false;
	if (found.count != 1)
		return found.count && refuse_ambiguous(text, &found, report);
	add_once(report->arena, chosen, found.at[0]);
	return may_remove(snapshot, found.at[0], report);
}

static bool lock_roots(const struct catalog *catalog, const pack_array *packs, struct moves *moves)
{
	text_list roots = { 0 };
	LIST_EACH (pack, packs)
		LIST_ADD(moves->report->arena, &roots, root_of(catalog, *pack));
	return moves_lock_all(moves, &roots);
}

bool store_remove(const struct store *store, const struct remove_request *request, text_list *paths,
                  struct report *report)
{
	const struct catalog *catalog = store->snapshot->catalog;
	if (!request->specs.count)
		return report_fail(report, PACK_ERROR_USAGE,
		                   "nothing to remove\n  try: packctl remove ID");
	pack_array chosen = { 0 };
	LIST_EACH (spec, &request->specs)
		if (!choose(store->snapshot, *spec, &chosen, report))
			return false;
	struct moves moves = moves_start(report, store->receipts);
	if (!lock_roots(catalog, &chosen, &moves))
		return false;
	struct root_change change = { 0 };
	*paths = (text_list){ 0 };
	LIST_EACH (pack, &chosen) {
		const char *trashed;
		if (!moves_trash(&moves, root_of(catalog, *pack), (*pack)->site.path, &trashed))
			return false;
		LIST_ADD(report->arena, paths, trashed);
		map_add(report->arena, &change.removed, (*pack)->site.path);
	}
	effects_describe(store->snapshot, &change, &moves.notes);
	return moves_finish(&moves, store->state_folder, request->dry_run);
}
