#include "daemon/index/archive/archive.h"

#include "daemon/index/archive/gather.h"
#include "daemon/index/archive/stray_names.h"

#include <stdlib.h>

enum { QUICK_TO_INFLATE = 4 << 20 };

struct archive_scan {
	struct arena *owner; /* of the packs */
	struct arena *scratch;
	pack_array *packs;
	struct archive_budget budget;
	pack_error budget_error;
	bool cacheable; /* no failure so far was transient */
};

struct info_source {
	struct archive_scan *scan;
	const struct archive_index *index;
	const struct archive_node *node;
	struct listing files; /* made for the first include */
};

static const struct zip_entry *find_entry(struct info_source *source, const char *path)
{
	struct arena *scratch = source->scan->scratch;
	if (strcmp(path, source->node->info->path) == 0)
		return &source->node->info->zip;
	if (!source->files.files.count) {
		gather_archived(scratch, source->index, source->node, &source->files);
		listing_sort(&source->files);
	}
	const struct listed_file *file = listing_find(&source->files, name_of(scratch, path).key);
	return file ? &file->zip : NULL;
}

/* The error's first line, for a problem. Notes whether the failure may be transient. */
static const char *cause_of(struct archive_scan *scan, const pack_error *error)
{
	scan->cacheable &= error->code == PACK_ERROR_DAMAGED;
	return arena_slice(scan->scratch, error->message, strcspn(error->message, "\n"));
}

static const char *read_info_file(void *context, const char *path, size_t limit, struct buffer *out)
{
	struct info_source *source = context;
	struct archive_scan *scan = source->scan;
	const struct zip_entry *entry = find_entry(source, path);
	if (!entry)
		return info_no_such_file;
	if (entry->size > limit)
		return info_too_large;
	pack_error error;
	if (!zip_check_entry(&source->index->source, entry, &error))
		return cause_of(scan, &error);
	if (!archive_spend_memory(&scan->budget, entry->size + entry->packed_size,
	                          &scan->budget_error))
		return scan->budget_error.message;
	char *bytes = zip_read(&source->index->source, entry, &error);
	if (!bytes && error.code != PACK_ERROR_MEMORY)
		return cause_of(scan, &error);
	if (!bytes)
		out_of_memory();
	buffer_add(out, bytes, (size_t)entry->size);
	free(bytes);
	buffer_check(out);
	return NULL;
}

static void add_pack(struct archive_scan *scan, const struct pack_site *site,
                     const struct info *info)
{
	const struct pack *pack =
		arena_own_pack(scan->owner, pack_create(scan->scratch, site, info));
	LIST_ADD(scan->owner, scan->packs, pack);
	if (!scan->budget.spent)
		archive_spend_memory(&scan->budget, pack->arena.size, &scan->budget_error);
	arena_reset(scan->scratch);
}

static void add_invalid(struct archive_scan *scan, const struct pack_site *site, const char *cause)
{
	struct info info = { 0 };
	problem_add(scan->scratch, &info.problems, SEVERITY_ERROR, (struct origin){ "", 0 }, "%s",
	            cause);
	add_pack(scan, site, &info);
}

static void add_unreadable(struct archive_scan *scan, const struct pack_site *site,
                           const pack_error *error)
{
	if (scan->budget.spent)
		scan->budget_error = *error;
	else
		add_invalid(scan, site, cause_of(scan, error));
}

/* `install` takes such a suffix off, but this file may have been put into a root by hand. */
static void warn_of_download_name(struct arena *arena, const struct pack_site *site,
                                  problem_list *problems)
{
	const char *name = site_name(site);
	if (site->format || !is_pack_name(name, strlen(name)))
		return;
	const size_t length = strlen(name) - strlen(".pack");
	const size_t kept = without_download_suffix(name, length);
	if (kept < length)
		problem_add(arena, problems, SEVERITY_WARNING, (struct origin){ "", 0 },
		            "\"%.*s\" in its name comes from downloading or copying it, and "
		            "becomes part of an id; rename it to %.*s.pack",
		            (int)(length - kept), name + kept, (int)kept, name);
}

static void add_node(struct archive_scan *scan, const struct pack_site *site,
                     const struct archive_index *index, const struct archive_node *node)
{
	struct info info = { 0 };
	LIST_EACH (problem, &node->problems)
		LIST_ADD(scan->scratch, &info.problems, *problem);
	if (node->info) {
		struct info_source source = { .scan = scan, .index = index, .node = node };
		const struct info_reader reader = { read_info_file, &source, NULL };
		info_read(scan->scratch, &reader, node->info->path, &info);
		scan->cacheable &= !info.lacked_memory;
	}
	for (uint32_t left = node->info || site->format ? 0 : node->count, at = node->first; left;
	     left--, at = index->entries[at].next)
		if (!strchr(index->entries[at].path, '/'))
			info_warn_if_misnamed(scan->scratch, &info.problems,
			                      index->entries[at].path);
	if (!site->depth && (index->nodes.count > 1 || !info_find(&info, "ID")))
		warn_of_download_name(scan->scratch, site, &info.problems);
	add_pack(scan, site, &info);
}

static struct pack_site nested_site(struct arena *arena, const struct pack_site *archive,
                                    const struct pack *parent, const struct archive_node *node)
{
	return (struct pack_site){
		.path = arena_path(arena, archive->path, node->path),
		.disk_length = archive->disk_length,
		.parent_length = strlen(parent->site.path),
		.prefix = node->right_inside ? parent->nested_prefix : NULL,
		.root = archive->root,
		.depth = node->depth,
		.archived = true,
	};
}

/* Recursion ends at PACK_DEPTH_LIMIT. */
static void add_archive(struct archive_scan *scan, struct arena *arena,
                        const struct pack_site *site, const struct archive_index *index)
{
	/* Where each node's own pack is in scan->packs. */
	size_t *places = NEW_ARRAY(arena, size_t, index->nodes.count);
	struct arena *inner_arena = arena_child(arena);
	places[0] = scan->packs->count;
	add_node(scan, site, index, index->nodes.at);
	for (size_t i = 1; i < index->nodes.count && !scan->budget.spent; i++) {
		const struct archive_node *node = &index->nodes.at[i];
		struct archive_index inner;
		pack_error error;
		const struct pack_site nested =
			nested_site(arena, site, scan->packs->at[places[node->parent]], node);
		places[i] = scan->packs->count;
		if (node->depth >= PACK_DEPTH_LIMIT)
			add_invalid(scan, &nested,
			            "packs nest past the limit of 16; move this one further out");
		else if (!node->zip)
			add_node(scan, &nested, index, node);
		else if (archive_index_nested(inner_arena, index, node, NULL, &scan->budget, &inner,
		                              &error))
			add_archive(scan, inner_arena, &nested, &inner);
		else
			add_unreadable(scan, &nested, &error);
		arena_free(inner_arena);
	}
}

struct sink_job {
	const struct listing_sink *sink;
	struct arena *scratch;
	struct identity identity;
	const struct archive_index *index;
	const struct pack *const *packs; /* one for each node */
};

static void send_listings(void *context)
{
	const struct sink_job *job = context;
	const struct archive_index *index = job->index;
	LIST_EACH (node, &index->nodes)
		if (node->zip)
			return;
	for (size_t i = 0; i < index->nodes.count; i++) {
		struct listing listing = { .pack = job->packs[i],
			                   .archive.identity = job->identity };
		if (listing.pack->invalid)
			continue;
		gather_archived(job->scratch, index, &index->nodes.at[i], &listing);
		job->sink->take(job->sink->context, &listing, job->scratch);
		arena_reset(job->scratch);
	}
}

enum archive_outcome archive_read_packs(struct arena *arena, const struct pack_site *site, int fd,
                                        uint64_t size, bool only_if_quick,
                                        const struct listing_sink *sink, pack_array *packs)
{
	struct arena *work = arena_child(arena);
	struct archive_scan scan = { .owner = arena,
		                     .scratch = arena_child(work),
		                     .packs = packs,
		                     .budget = archive_budget_for(size),
		                     .cacheable = true };
	if (only_if_quick)
		scan.budget.inflated = QUICK_TO_INFLATE;
	const struct archive_origin origin = { { .fd = fd, .size = size },
		                               path_name(site->path),
		                               site->name,
		                               site->depth,
		                               NAMES_OF_ZIP };
	const size_t before = packs->count;
	struct archive_index index;
	pack_error error;
	struct stat status;
	const bool has_identity =
		sink && fstat(fd, &status) == 0 && (uint64_t)status.st_size == size;
	const bool is_read = archive_index_read(work, &origin, &scan.budget, &index, &error);
	if (is_read)
		add_archive(&scan, work, site, &index);
	else
		add_unreadable(&scan, site, &error);
	if (only_if_quick && scan.budget.spent) {
		packs->count = before;
		arena_free(work);
		return ARCHIVE_TOO_SLOW;
	}
	/* One pack alone is held to the limits on an Info, and needs no other. */
	const bool alone = packs->count == before + 1 && index.nodes.count == 1;
	if (scan.budget.spent && !alone) {
		packs->count = before;
		add_invalid(&scan, site, scan.budget_error.message);
	}
	/* If memory runs out for this, the files are listed when they are needed. */
	if (has_identity && is_read && !scan.budget.spent)
		attempt(send_listings, &(struct sink_job){ sink, scan.scratch, identity_of(&status),
		                                           &index, packs->at + before });
	arena_free(work);
	return scan.cacheable ? ARCHIVE_READ : ARCHIVE_IO_ERROR;
}
