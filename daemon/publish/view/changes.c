/* Keeping a sealed table up to date with amendments, and the image that has them. */
#include "daemon/publish/view/build.h"

/* Amendments are made on one core, so more whole packs than this are left to a new table. */
enum { MOST_RELISTED = 16 };

struct replacement {
	uint32_t number;
	const struct pack *pack;
};

static uint32_t number_at(const struct file_table *table, const char *path)
{
	for (uint32_t number = 0; number < table->count; number++)
		if (strcmp(table->parts[number].pack->site.path, path) == 0)
			return number;
	return MAP_NONE;
}

static bool take_records(struct file_table *table, const struct catalog *catalog, bool *fits,
                         struct report *report)
{
	const edit_list no_edits = { 0 };
	LIST(struct replacement) relisted = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (pack->invalid)
			continue;
		count++;
		uint32_t number = table_number(table, pack);
		if (number != MAP_NONE && !table->parts[number].faulty) {
			if (table->parts[number].pack != pack &&
			    !part_amend(table, number, pack, &no_edits, report))
				return false;
		} else if (*fits) {
			number = number_at(table, pack->site.path);
			*fits = number != MAP_NONE && relisted.count < MOST_RELISTED;
			LIST_ADD(report->arena, &relisted, (struct replacement){ number, pack });
		}
	}
	*fits = *fits && count == table->count;
	LIST_EACH (each, &relisted)
		if (*fits && !part_amend(table, each->number, each->pack, &no_edits, report))
			return false;
	return true;
}

static int compare_lineages(const void *a, const void *b)
{
	const struct edit *x = a, *y = b;
	return (x->lineage > y->lineage) - (x->lineage < y->lineage);
}

static bool take_edits(struct file_table *table, const struct catalog *catalog,
                       struct report *report)
{
	const edit_list edits = catalog_edits(report->arena, catalog, table->edit_count);
	LIST_SORT(&edits, compare_lineages);
	for (size_t first = 0, end = 0; first < edits.count; first = end) {
		while (end < edits.count && edits.at[end].lineage == edits.at[first].lineage)
			end++;
		const edit_list own = { edits.at + first, end - first, 0 };
		const uint32_t number = table_lineage_number(table, own.at->lineage);
		if (number != MAP_NONE &&
		    !part_amend(table, number, table->parts[number].pack, &own, report))
			return false;
	}
	if (catalog->edit_count > table->edit_count)
		table->edit_count = catalog->edit_count;
	return true;
}

bool table_catch_up(struct file_table *table, const struct catalog *catalog, bool *fits,
                    struct report *report)
{
	*fits = table->epoch == catalog->epoch;
	if (!*fits)
		return true;
	if (table->catalog_serial != catalog->serial && !take_records(table, catalog, fits, report))
		return false;
	table->catalog_serial = *fits ? catalog->serial : 0;
	return take_edits(table, catalog, report);
}

uint64_t changes_size(const struct file_table *table)
{
	uint64_t size = 0;
	for (size_t i = 0; i < table->amended_count; i++)
		size += table->parts[table->amended[i]].amendment->size;
	return size;
}

bool changes_write(struct os_memory_file *image, const struct file_table *table,
                   struct report *report)
{
	const size_t count = table->amended_count;
	struct view_changes header = {
		.table = { { VIEW_CHANGES_MAGIC, VIEW_VERSION, sizeof header, table->id },
		           .packs.count = (uint32_t)count,
		           .fault_count = table->fault_count },
		.numbers.count = (uint32_t)count,
	};
	struct view_header *start = &header.table.header;
	struct file_table changes = { .image = image, .count = count };
	changes.parts = NEW_ARRAY(report->arena, struct part_place, count);
	view_ref *refs = NEW_ARRAY(report->arena, view_ref, count);
	char *bytes = arena_alloc(report->arena, sizeof header + (size_t)changes_size(table), 1);
	for (size_t i = 0; i < count; i++) {
		const struct view_pack *part = table->parts[table->amended[i]].amendment;
		changes.parts[i] = (struct part_place){ .offset = start->size,
			                                .file_count = part->files.count };
		refs[i] = (view_ref)(start->size / VIEW_UNIT);
		memcpy(bytes + start->size, part, (size_t)part->size);
		start->size += part->size;
	}
	if (!image_write(image->fd, bytes, (size_t)start->size, 0))
		return report_errno(report, "cannot write the view's changes");
	return paths_append(&changes, bytes, &header.table, report) &&
	       ((image_append(image->fd, start, refs, count * sizeof *refs,
	                      &header.table.packs.at) &&
	         image_append(image->fd, start, table->amended, count * sizeof *table->amended,
	                      &header.numbers.at) &&
	         image_finish(image, start, sizeof header)) ||
	        report_errno(report, "cannot write the view's changes"));
}
