/* A local folder of packs as a repository. Its index is made by scanning it, and nothing is hashed.
 */
#include "daemon/index/catalog/catalog.h"
#include "daemon/index/catalog/scan_path.h"
#include "daemon/store/repository/describe.h"
#include "daemon/store/repository/payload.h"
#include "daemon/store/repository/repository.h"

#include <string.h>

static void add_pack(struct repository *repository, const struct catalog *catalog,
                     const struct pack *outer, struct buffer *text, struct report *report)
{
	struct arena *arena = report->arena;
	const pack_array nested = catalog_nested(arena, catalog, outer);
	pack_array packs = { 0 };
	LIST_ADD(arena, &packs, outer);
	LIST_EACH (pack, &nested)
		LIST_ADD(arena, &packs, *pack);
	LIST_EACH (pack, &packs) {
		if ((*pack)->invalid) {
			report_notice(report, "repository %s: left out %s",
			              repository->config->name, invalid_text(arena, *pack));
			return;
		}
	}
	struct index_file file = payload_describe(arena, &packs, outer->version_text);
	file.bytes.hash = NO_HASH;
	const entry_array entries = entries_describe(arena, &packs, &file);
	for (size_t i = 0; i < entries.count; i++) {
		entry_write(&entries.at[i], text);
		LIST_ADD(arena, &repository->plain, packs.at[i]);
	}
}

bool plain_folder_open(struct repo_job *job, struct repository *repository)
{
	struct report *report = job->report;
	struct arena *arena = report->arena;
	const char *folder = repository->config->urls.at[0];
	pack_array packs = { 0 };
	if (!scan_folder(folder, job->formats, &packs, NULL, report))
		return report_fail(report, report->code, "cannot use the repository %s\n  %s",
		                   repository->config->name, report->message);
	const struct catalog *catalog = catalog_create(NULL, NULL, &packs, NULL);
	arena_own_catalog(arena, catalog);
	struct buffer *text = arena_buffer(arena);
	buffer_add_text(text, INDEX_FIRST_LINE);
	LIST_EACH (pack, &packs)
		if (!(*pack)->site.depth)
			add_pack(repository, catalog, *pack, text, report);
	repository->identity = digest_of(arena, folder, strlen(folder));
	const char *fault = lookup_build(arena, text, arena_buffer(arena), &repository->index);
	return !fault || report_fail(report, PACK_ERROR_REFUSED, "the list of the packs in %s %s",
	                             folder, fault);
}
