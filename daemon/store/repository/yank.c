/* Marking published files as not to be chosen. Their bytes stay, for the locks that pin them. */
#include "daemon/store/repository/draft.h"
#include "daemon/support/map.h"

#include <string.h>

struct yank {
	struct spec spec;
	const char *reason;
	listed_array *changed;
};

/* Flags the first row of each file that has a pack which the term allows. Returns how many. */
static size_t find_files(struct arena *arena, const struct lookup *index, const struct term *term,
                         bool *flags)
{
	row_list rows = lookup_id(arena, index, term->word.key);
	const bool is_exact = !rows.count && term->stem.text;
	size_t count = 0;
	if (is_exact)
		rows = lookup_id(arena, index, term->stem.key);
	LIST_EACH (row, &rows) {
		uint32_t first;
		const entry_array entries = lookup_file(arena, index, *row, &first);
		const struct version version = entry_version(arena, &entries.at[*row - first]);
		if ((!is_exact || bounds_allow(term->exact, 1, &version)) &&
		    bounds_allow(term->bounds, term->bound_count, &version)) {
			flags[first] = true;
			count++;
		}
	}
	return count;
}

/* To yank again without a reason keeps the one that was given. */
static bool is_marked(const char *yanked, const char *reason)
{
	return same_text(yanked, reason) || (yanked && reason && !*reason);
}

static bool mark_files(struct draft *draft, void *context)
{
	const struct yank *yank = context;
	struct report *report = draft->job->report;
	struct arena *arena = report->arena;
	const struct lookup *index = &draft->index;
	bool *flags = NEW_ARRAY(arena, bool, index->row_count);
	size_t count = 0;
	for (size_t i = 0; i < yank->spec.count; i++)
		count += find_files(arena, index, &yank->spec.terms[i], flags);
	if (!count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "nothing that is published there fits %s\n  try: an id and its "
		                   "version, as in org.example.maps_1.2",
		                   yank->spec.text);
	struct buffer *text = arena_buffer(arena);
	buffer_add_text(text, INDEX_FIRST_LINE);
	yank->changed->count = 0;
	for (uint32_t row = 0, first; row < index->row_count;) {
		const entry_array entries =
			flags[row] ? lookup_file(arena, index, row, &first) : (entry_array){ 0 };
		if (!entries.count || is_marked(entries.at[0].file.yanked, yank->reason)) {
			buffer_add(text, index->text + index->rows[row],
			           index->rows[row + 1] - index->rows[row]);
			row++;
			continue;
		}
		LIST_ADD(arena, yank->changed,
		         (struct listed_pack){ entries.at[0].id, entries.at[0].version,
		                               draft->head.name, entries.at[0].title });
		LIST_EACH (entry, &entries) {
			entry->file.yanked = yank->reason;
			entry_write(entry, text);
			row++;
		}
	}
	if (yank->changed->count)
		draft->text = text;
	else
		report_notice(report, "%s is %s", yank->spec.text,
		              yank->reason ? "yanked already" : "not yanked");
	return true;
}

bool repo_yank(struct repo_job *job, const struct publisher *publisher, const char *spec,
               const char *reason, listed_array *changed)
{
	struct yank yank = { .reason = reason, .changed = changed };
	const char *fault = spec_parse(job->report->arena, spec, &yank.spec);
	return fault ? report_fail(job->report, PACK_ERROR_USAGE, "%s", fault)
	             : draft_commit(job, publisher, DRAFT_CHANGE, mark_files, &yank);
}
