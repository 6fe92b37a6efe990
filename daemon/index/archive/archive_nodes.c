/* Giving each entry of a ZIP to the nearest pack around it. */
#include "daemon/index/archive/archive_index.h"

#include "libpack/common/unicode.h"

enum { MOST_WARNINGS = 20, NODE_COST = 512 };

struct assignment {
	struct arena *arena;
	struct archive_index *index;
	struct archive_budget *budget;
	struct buffer *key;
	pack_error *error;
};

void archive_warn(struct arena *arena, struct archive_node *node, const char *name, const char *why)
{
	if (node->problems.count < MOST_WARNINGS)
		problem_add(arena, &node->problems, SEVERITY_WARNING, (struct origin){ "", 0 },
		            "the entry \"%.*s\" is left out: %s", shown_length(name), name, why);
	else
		node->more_left_out++;
}

void archive_leave_out(struct arena *arena, struct archive_node *node, const char *name,
                       const char *why)
{
	node->unsafe++;
	archive_warn(arena, node, name, why);
}

/* Which of two paths with the same key is used: the first in byte order, else the later entry. */
static bool takes_precedence(const struct archive_entry *later, const struct archive_entry *earlier)
{
	return strcmp(later->path, earlier->path) <= 0;
}

/* The pack `name`, right inside `parent` or below it, whose key is in work->key. */
static bool find_node(struct assignment *work, uint32_t parent, const char *name, size_t length,
                      uint32_t *found)
{
	struct archive_index *index = work->index;
	const char *key = buffer_text(work->key);
	const uint32_t hash = hash_bytes(key, work->key->length);
	*found = map_get(&index->node_by_key, key, hash);
	if (*found != MAP_NONE)
		return true;
	if (!archive_spend_memory(work->budget, NODE_COST + 2 * work->key->length, work->error))
		return false;
	const struct archive_node *outer = &index->nodes.at[parent];
	const struct archive_node node = {
		.path = arena_path(work->arena, outer->path,
		                   arena_slice(work->arena, name, length)),
		.parent = parent,
		.depth = outer->depth + 1,
		.right_inside = !memchr(name, '/', length),
	};
	*found = (uint32_t)index->nodes.count;
	*map_slot(work->arena, &index->node_by_key, arena_text(work->arena, key), hash) = *found;
	LIST_ADD(work->arena, &index->nodes, node);
	return true;
}

static void add_zip(struct assignment *work, struct archive_node *node,
                    const struct archive_entry *entry)
{
	const struct archive_entry *loser = node->zip;
	if (!loser || takes_precedence(entry, loser))
		node->zip = entry;
	else
		loser = entry;
	if (loser)
		archive_warn(work->arena, &work->index->nodes.at[node->parent], loser->path,
		             "another entry has the same name, letter case aside");
}

/* Moves entry->path past the packs that it names. *owner is MAP_NONE if it is no pack's file. */
static bool enter_packs(struct assignment *work, struct archive_entry *entry, uint32_t *owner)
{
	buffer_truncate(work->key, 0);
	for (const char *at = entry->path; *at;) {
		const size_t length = strcspn(at, "/");
		const char *end = at + length;
		const bool is_folder = *end == '/';
		if (is_pack_name(at, length) && (is_folder || entry->kind == ZIP_FILE)) {
			const size_t name_length = (size_t)(end - entry->path);
			fold_add(work->key, entry->path, name_length);
			if (!find_node(work, *owner, entry->path, name_length, owner))
				return false;
			struct archive_node *node = &work->index->nodes.at[*owner];
			node->is_folder |= is_folder;
			if (!is_folder)
				add_zip(work, node, entry);
			if (!is_folder || node->depth >= PACK_DEPTH_LIMIT) {
				*owner = MAP_NONE;
				return true;
			}
			buffer_add(work->key, "/", 1);
			entry->path = end + 1;
			entry->length = (uint16_t)(entry->length - name_length - 1);
		}
		at = end + is_folder;
	}
	return true;
}

static bool is_too_deep(const struct archive_entry *entry)
{
	size_t folders = 0;
	for (size_t i = 0; entry->length > 2 * FOLDER_DEPTH_LIMIT && i < entry->length; i++)
		folders += entry->path[i] == '/';
	return folders > FOLDER_DEPTH_LIMIT;
}

static void consider_info(struct archive_node *node, const struct archive_entry *entry)
{
	const int rank = entry->length <= strlen("Info.dei")
	                         ? info_name_rank(entry->path, entry->length)
	                         : 0;
	if (!rank)
		return;
	const int best = node->info ? info_name_rank(node->info->path, node->info->length) : 0;
	if (rank > best || (node->info && rank == best && takes_precedence(entry, node->info)))
		node->info = entry;
}

static void add_file(struct assignment *work, struct archive_node *node, uint32_t number)
{
	struct archive_entry *entries = work->index->entries;
	const struct archive_entry *entry = &entries[number];
	if (entry->kind != ZIP_FILE) {
		archive_leave_out(work->arena, node, entry->path,
		                  entry->kind == ZIP_LINK ? "it is a symbolic link"
		                                          : "it is not a regular file");
	} else if (is_too_deep(entry)) {
		if (!problems_error(&node->problems))
			problem_add(work->arena, &node->problems, SEVERITY_ERROR,
			            (struct origin){ "", 0 },
			            "folders nest past the limit of %d, in %.*s",
			            FOLDER_DEPTH_LIMIT, shown_length(entry->path), entry->path);
	} else {
		*(node->count++ ? &entries[node->last].next : &node->first) = number;
		node->last = number;
		consider_info(node, entry);
	}
}

bool archive_index_assign(struct arena *arena, struct archive_index *index,
                          struct archive_budget *budget, pack_error *error)
{
	struct assignment work = { arena, index, budget, arena_buffer(arena), error };
	for (uint32_t number = 0; number < index->count; number++) {
		struct archive_entry *entry = &index->entries[number];
		uint32_t owner = 0;
		if (entry->names_a_pack && !enter_packs(&work, entry, &owner))
			return false;
		if (owner != MAP_NONE && entry->kind != ZIP_FOLDER)
			add_file(&work, &index->nodes.at[owner], number);
	}
	LIST_EACH (node, &index->nodes) {
		if (!node->zip || !node->is_folder)
			continue;
		archive_warn(arena, &index->nodes.at[node->parent], node->zip->path,
		             "a folder has the same name");
		node->zip = NULL;
	}
	LIST_EACH (node, &index->nodes)
		if (node->more_left_out)
			problem_add(arena, &node->problems, SEVERITY_WARNING,
			            (struct origin){ "", 0 },
			            "%zu more entries are left out than are named here",
			            node->more_left_out);
	return true;
}
