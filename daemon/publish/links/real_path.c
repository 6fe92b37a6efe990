#include "daemon/publish/links/real_path.h"

#include "daemon/inspect/names.h"
#include "daemon/order/explain/wording.h"
#include "daemon/publish/links/unpack.h"
#include "daemon/publish/links/unpack_cache.h"
#include "libpack/common/unicode.h"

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

/* Turns NAME or NAME/PATH, in any letter case, into its spelling on disk. */
static bool spell(const struct snapshot *snapshot, bool is_bisecting, const char *asked,
                  const char **spelled, struct report *report)
{
	struct arena *arena = report->arena;
	if (strncmp(asked, "/packs/", strlen("/packs/")) == 0)
		asked += strlen("/packs/");
	const size_t length = strcspn(asked, "/");
	if (!length)
		return report_fail(report, PACK_ERROR_USAGE,
		                   "'%s' does not start with a name\n  try: packctl links", asked);
	const struct name name = name_of(arena, arena_slice(arena, asked, length));
	const struct provided *provided = snapshot_provider(snapshot, &name);
	if (!provided)
		return report_fail(report, PACK_ERROR_NOT_FOUND, "%s",
		                   why_unprovided(arena, snapshot, is_bisecting, &name));
	if (!is_linked(provided))
		return report_fail(report, PACK_ERROR_NOT_FOUND,
		                   "%s has no link, or its game would load a mod twice\n  try: "
		                   "packctl info %s, which has its folder",
		                   name.text, provided->pack->id.text);
	const char *key = key_within(arena, asked + length), *within = NULL;
	*spelled = provided->name->text;
	if (key && !*key)
		return true;
	struct listing listing;
	if (key && !listing_open(provided->pack, &listing, report))
		return false;
	if (!key || !(within = listed_path(arena, &listing, key)))
		return report_fail(
			report, PACK_ERROR_NOT_FOUND, "%s has no %s\n  try: packctl ls /packs/%s",
			provided->pack->id.text, asked + length + 1, shell_word(arena, name.text));
	if (!utf8_is_valid(within, strlen(within)))
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"the name of %s on disk is not UTF-8, so it cannot be printed; rename it\n"
			"  try: packctl find --real -0 %s, which gives its bytes",
			asked,
			shell_word(arena, arena_printf(arena, "/packs/%s/%s%s", name.text, key,
		                                       listing_find(&listing, key) ? "" : "/**")));
	*spelled = arena_path(arena, *spelled, within);
	return true;
}

const char *links_real_path(struct link_folder *links, const struct snapshot *snapshot,
                            bool is_bisecting, const char *name, bool dry_run,
                            struct report *report)
{
	const char *path = links_place(links, &snapshot->catalog->config), *spelled;
	if (name && !spell(snapshot, is_bisecting, name, &spelled, report))
		return NULL;
	if (name)
		path = arena_path(report->arena, path, spelled);
	if (dry_run)
		return path;
	if (!links_start(links, snapshot, report))
		return NULL;
	/* Old problems too: whoever asks is about to use the folder. */
	report->notices = texts_copy(report->arena, links_problems(links));
	/* A pack that could not be unpacked has no link, and an unreadable entry no file. */
	struct stat status;
	if (stat(path, &status) == 0)
		return path;
	report_format(report, PACK_ERROR_IO, "cannot provide %s: %s\n  try: packctl status", path,
	              strerror(errno));
	return NULL;
}
