/* Clutter, and an Info that is one folder too deep. */
#include "daemon/index/archive/stray_names.h"
#include "daemon/inspect/check/checker.h"

#include <string.h>

enum { FOLDERS_NAMED = 5 };

static void check_deeper_infos(struct checker *checker, const struct listing *listing,
                               struct arena *scratch)
{
	text_list folders = { 0 };
	LIST_EACH (file, &listing->files) {
		const char *slash = strrchr(file->path, '/');
		if (slash && info_name_rank(slash + 1, strlen(slash + 1)))
			LIST_ADD(scratch, &folders,
			         arena_slice(scratch, file->path, (size_t)(slash - file->path)));
	}
	if (folders.count)
		checker_add(checker, listing->pack, (struct origin){ "", 0 }, FINDING_WARNING,
		            "the folder%s %s %s an Info, which counts only at the top of a pack; "
		            "make %s a pack by itself",
		            folders.count > 1 ? "s" : "",
		            texts_join(scratch, &folders, ", ", FOLDERS_NAMED),
		            folders.count > 1 ? "have" : "has", folders.count > 1 ? "each" : "it");
}

void check_strays(struct checker *checker, const struct listing *listing, struct arena *scratch)
{
	const char *clutter = listing_clutter(scratch, listing);
	if (clutter)
		checker_add(checker, listing->pack, (struct origin){ "", 0 }, FINDING_CLUTTER,
		            "a system or an editor left %s here; build leaves such files out, but "
		            "a lock counts them, so delete them",
		            clutter);
	if (!listing->pack->info.file && !listing->pack->site.format && !listing->pack->invalid)
		check_deeper_infos(checker, listing, scratch);
}
