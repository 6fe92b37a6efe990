/* path: the link folder, or a real path in it. */
#include "daemon/engine/change.h"
#include "daemon/order/state/match.h"
#include "daemon/publish/links/links.h"
#include "daemon/publish/links/unpack.h"
#include "daemon/server/methods/methods.h"

#include <errno.h>
#include <string.h>

/* The folded path within a pack, with no "." or ".."; NULL if it leads out. */
static const char *key_within(struct arena *arena, const char *path)
{
	text_list segments = { 0 };
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		const char *segment = arena_slice(arena, path, length);
		if (strcmp(segment, "..") == 0 && !segments.count--)
			return NULL;
		if (strcmp(segment, "..") != 0 && strcmp(segment, ".") != 0)
			LIST_ADD(arena, &segments, segment);
	}
	return segments.count ? name_of(arena, texts_join(arena, &segments, "/", SIZE_MAX)).key
	                      : "";
}

static bool fail_for_name(struct request *request, const struct name *name)
{
	const struct catalog *catalog = request->snapshot->catalog;
	if (!catalog_copies(catalog, name).count && !catalog_offers(catalog, name).count)
		return report_fail(
			&request->report, PACK_ERROR_NOT_FOUND, "%s",
			why_absent(request->arena, catalog, &request->snapshot->order, name));
	return report_fail(&request->report, PACK_ERROR_NOT_FOUND,
	                   "no loaded pack provides %s\n  try: packctl %s %s", name->text,
	                   catalog_copies(catalog, name).count ? "load" : "provides --all",
	                   name->text);
}

/* Turns NAME or NAME/PATH, in any letter case, into its spelling on disk. */
static bool spell(struct request *request, const char *asked, const char **spelled)
{
	struct arena *arena = request->arena;
	if (strncmp(asked, "/packs/", strlen("/packs/")) == 0)
		asked += strlen("/packs/");
	const size_t length = strcspn(asked, "/");
	if (!length)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "'%s' does not start with a name\n  try: packctl links", asked);
	const struct name name = name_of(arena, arena_slice(arena, asked, length));
	const struct provided *provided = snapshot_provider(request->snapshot, &name);
	if (!provided)
		return fail_for_name(request, &name);
	const char *key = key_within(arena, asked + length), *within = NULL;
	*spelled = provided->name->text;
	if (key && !*key)
		return true;
	struct listing listing;
	if (key && !listing_open(provided->pack, &listing, &request->report))
		return false;
	if (!key || !(within = listed_path(arena, &listing, key)))
		return report_fail(&request->report, PACK_ERROR_NOT_FOUND,
		                   "%s has no %s\n  try: packctl ls /packs/%s",
		                   provided->pack->id.text, asked + length + 1, name.text);
	*spelled = arena_path(arena, *spelled, within);
	return true;
}

/* A pack that could not be unpacked has no link, and an unreadable entry no file. */
static bool check_presence(struct request *request, const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ||
	       report_fail(&request->report, PACK_ERROR_IO,
	                   "cannot provide %s: %s\n  try: packctl status", path, strerror(errno));
}

static bool run_path(struct request *request)
{
	struct link_folder *links = request->change->links;
	const char *name = param_text(request, "name"), *spelled = NULL;
	const bool dry_run = param_flag(request, "dry_run");
	if (param_flag(request, "off") && name)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "--off ends the whole link folder, and takes no name\n"
		                   "  try: packctl path --off");
	if (param_flag(request, "off"))
		return dry_run || links_stop(links, request->snapshot, &request->report);
	if (name && !spell(request, name, &spelled))
		return false;
	const char *path = links_place(links, &request->snapshot->catalog->config);
	if (spelled)
		path = arena_path(request->arena, path, spelled);
	if (!dry_run) {
		if (!links_start(links, request->snapshot, &request->report))
			return false;
		/* Old problems too: whoever asks is about to use the folder. */
		request->report.notices = texts_copy(request->arena, links_problems(links));
		if (!check_presence(request, path))
			return false;
	}
	json_text(request->result, "path", path);
	return true;
}

static const struct param params[] = {
	{ "name", PARAM_TEXT, false },
	{ "off", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_path = { "path", LANE_CHANGE, params, run_path };
