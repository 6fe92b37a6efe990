/* The file table: which parts to read, which to take over, and on which threads. */
#include "daemon/publish/view/build.h"
#include "daemon/support/parallel.h"

#include <stdlib.h>

struct numbered_pack {
	const struct pack *pack;
	uint32_t number;
};

/* What one thread does at a time: one pack, or all that are inside one ZIP. */
struct pack_group {
	const struct numbered_pack *packs;
	size_t count;
};

struct table_work {
	struct file_table *table;
	const struct file_table *previous; /* NULL if none of it can be used */
	LIST(struct pack_group) groups;
	_Atomic uint64_t end;
	atomic_bool failed;
	pack_error error; /* belongs to the thread that set `failed` */
};

static uint32_t *lineage_slot(const struct file_table *table, uint64_t lineage)
{
	for (size_t at = (size_t)(hash_mix(0, lineage) >> 32);; at++) {
		uint32_t *slot = &table->by_lineage[at & table->mask];
		if (!*slot || table->parts[*slot - 1].pack->lineage == lineage)
			return slot;
	}
}

uint32_t table_lineage_number(const struct file_table *table, uint64_t lineage)
{
	const uint32_t found = *lineage_slot(table, lineage);
	return found ? found - 1 : MAP_NONE;
}

uint32_t table_number(const struct file_table *table, const struct pack *pack)
{
	return table_lineage_number(table, pack->lineage);
}

void table_set_pack(struct file_table *table, uint32_t number, const struct pack *pack)
{
	const struct pack *old = table->parts[number].pack;
	table->parts[number].pack = pack_retain(pack);
	if (old->lineage != pack->lineage) {
		memset(table->by_lineage, 0, (table->mask + 1) * sizeof *table->by_lineage);
		for (uint32_t i = 0; i < table->count; i++)
			*lineage_slot(table, table->parts[i].pack->lineage) = i + 1;
	}
	pack_release(old);
}

static const struct part_place *reusable_part(const struct file_table *previous,
                                              const struct pack *pack)
{
	const uint32_t number = previous ? table_number(previous, pack) : MAP_NONE;
	const struct part_place *place = number == MAP_NONE ? NULL : &previous->parts[number];
	return place && place->pack == pack && !place->faulty ? place : NULL;
}

static bool is_first_failure(struct table_work *work)
{
	return !atomic_exchange(&work->failed, true);
}

static struct view_pack *take_over(struct table_work *work, struct arena *arena,
                                   const struct part_place *old, uint32_t number)
{
	struct view_pack *part = arena_alloc(arena, (size_t)old->size, 1);
	if (read_at(work->previous->image->fd, part, (size_t)old->size, old->offset) !=
	    (int64_t)old->size) {
		if (is_first_failure(work))
			error_format_errno(&work->error, "cannot read the last file table");
		return NULL;
	}
	if (old->amendment)
		part = part_merge(arena, part, old->amendment);
	part_renumber(part, number);
	return part;
}

static struct view_pack *read_part(struct table_work *work, struct arena *arena,
                                   struct archive_cursor *cursor, const struct numbered_pack *item)
{
	struct report report = { .arena = arena };
	struct view_pack *part = part_read(cursor, item->pack, item->number, &report);
	if (!part && is_first_failure(work))
		error_format(&work->error, report.code, "%s", report.message);
	return part;
}

static void place_part(struct table_work *work, const struct view_pack *part, uint32_t number)
{
	struct part_place *place = &work->table->parts[number];
	place->offset = atomic_fetch_add(&work->end, part->size);
	place->size = part->size;
	place->file_count = part->files.count;
	place->faulty = part->fault_code != 0;
	if (!image_write(work->table->image->fd, part, (size_t)part->size, place->offset) &&
	    is_first_failure(work))
		error_format_errno(&work->error, "cannot write the file table");
}

static void run_group(void *context, size_t index, struct arena *scratch)
{
	struct table_work *work = context;
	const struct pack_group *group = &work->groups.at[index];
	struct archive_cursor *cursor = NULL;
	struct arena *arena = group->count > 1 ? arena_child(scratch) : scratch;
	for (size_t i = 0; i < group->count && !work->failed; i++) {
		const struct numbered_pack *item = &group->packs[i];
		const struct part_place *old = reusable_part(work->previous, item->pack);
		if (!old && !cursor && item->pack->site.archived)
			cursor = archive_cursor_create(scratch);
		const struct view_pack *part = old ? take_over(work, arena, old, item->number)
		                                   : read_part(work, arena, cursor, item);
		if (part)
			place_part(work, part, item->number);
		if (arena != scratch)
			arena_reset(arena);
	}
}

static int compare_paths(const void *a, const void *b)
{
	const struct numbered_pack *x = a, *y = b;
	return strcmp(x->pack->site.path, y->pack->site.path);
}

static bool in_same_file(const struct pack_site *a, const struct pack_site *b)
{
	return a->disk_length == b->disk_length && memcmp(a->path, b->path, a->disk_length) == 0;
}

static uint32_t add_place(struct file_table *table, struct part_place place)
{
	table->parts[table->count] = place;
	pack_retain(place.pack);
	*lineage_slot(table, place.pack->lineage) = (uint32_t)++table->count;
	return (uint32_t)table->count - 1;
}

/* Numbers the valid packs that have no part yet, and puts those inside archives first, sorted. */
static void plan_groups(struct table_work *work, const struct catalog *catalog, struct arena *arena)
{
	struct numbered_pack *packs = NEW_ARRAY(arena, struct numbered_pack, catalog->packs.count);
	size_t count = 0, inner = 0;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (pack->invalid || table_number(work->table, pack) != MAP_NONE)
			continue;
		size_t at = count++;
		if (pack->site.path[pack->site.disk_length]) {
			packs[at] = packs[inner];
			at = inner++;
		}
		packs[at] = (struct numbered_pack){
			pack, add_place(work->table, (struct part_place){ .pack = pack })
		};
	}
	list_sort(packs, inner, sizeof *packs, compare_paths);
	for (size_t i = 0; i < count; i++) {
		if (i > 0 && i < inner &&
		    in_same_file(&packs[i].pack->site, &packs[i - 1].pack->site))
			work->groups.at[work->groups.count - 1].count++;
		else
			LIST_ADD(arena, &work->groups, (struct pack_group){ &packs[i], 1 });
	}
}

static bool finish_table(struct file_table *table, uint64_t end, struct report *report)
{
	struct view_table header = { { VIEW_TABLE_MAGIC, VIEW_VERSION, end, table->id },
		                     .packs.count = (uint32_t)table->count };
	view_ref *refs = NEW_ARRAY(report->arena, view_ref, table->count);
	for (size_t i = 0; i < table->count; i++) {
		refs[i] = (view_ref)(table->parts[i].offset / VIEW_UNIT);
		header.fault_count += table->parts[i].faulty;
	}
	table->fault_count = header.fault_count;
	/* Unmapping takes a while, and so is left to the report's arena. */
	const char *parts = arena_map(report->arena, table->image->fd, (size_t)end);
	if (!parts)
		return report_errno(report, "cannot map the file table");
	const bool ok = paths_append(table, parts, &header, report) &&
	                ((image_append(table->image->fd, &header.header, refs,
	                               table->count * sizeof *refs, &header.packs.at) &&
	                  image_finish(table->image, &header.header, sizeof header)) ||
	                 report_errno(report, "cannot write the file table"));
	table->size = header.header.size;
	return ok;
}

/* The array ends with a place that has no pack, since the table itself may have moved. */
static void free_places(void *places)
{
	for (struct part_place *place = places; place->pack; place++) {
		pack_release(place->pack);
		free(place->amendment);
	}
}

bool table_build(struct file_table *table, const struct file_table *previous,
                 struct table_draft *draft, const struct catalog *catalog, struct report *report)
{
	draft = draft && draft_finish(draft, catalog) ? draft : NULL;
	table->image = draft ? image_own(&table->arena, &draft->image)
	                     : image_create(&table->arena, TABLE_LABEL);
	if (!table->image)
		return report_errno(report, "cannot create the file table");
	table->epoch = catalog->epoch;
	table->catalog_serial = catalog->serial;
	table->edit_count = catalog->edit_count;
	table->mask = 1;
	while (table->mask < catalog->packs.count * 2)
		table->mask = table->mask * 2 + 1;
	table->by_lineage = NEW_ARRAY(&table->arena, uint32_t, table->mask + 1);
	table->parts = NEW_ARRAY(&table->arena, struct part_place, catalog->packs.count + 1);
	table->amended = NEW_ARRAY(&table->arena, uint32_t, catalog->packs.count);
	arena_defer(&table->arena, free_places, table->parts);
	const bool is_usable = previous && previous->epoch == catalog->epoch &&
	                       previous->edit_count >= catalog->edit_count;
	struct table_work work = {
		.table = table,
		.previous = is_usable ? previous : NULL,
		.end = draft ? draft->end : sizeof(struct view_table),
	};
	for (size_t i = 0; draft && i < draft->parts.count; i++)
		add_place(table, draft->parts.at[i]);
	plan_groups(&work, catalog, report->arena);
	if (!parallel_for(work.groups.count, run_group, &work))
		out_of_memory();
	if (work.failed)
		return report_error(report, &work.error);
	return finish_table(table, work.end, report);
}
