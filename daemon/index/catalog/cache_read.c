#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/cache_format.h"
#include "daemon/index/formats/formats.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* Once `bad`, every read gives 0 or "", so callers check at the end. */
struct reader {
	const struct index_cache *cache;
	const char *at, *end;
	bool bad;
};

bool cache_open(const char *bytes, size_t size, struct index_cache *cache)
{
	struct cache_header header;
	*cache = (struct index_cache){ 0 };
	if (size < sizeof header)
		return false;
	memcpy(&header, bytes, sizeof header);
	if (memcmp(header.magic, CACHE_MAGIC, sizeof header.magic) != 0 ||
	    header.format != CACHE_FORMAT || header.byte_order != CACHE_BYTE_ORDER ||
	    header.checksum != libdeflate_crc32(0, bytes + sizeof header, size - sizeof header))
		return false;
	for (size_t at = sizeof header; at < size;) {
		struct cache_block_header block;
		if (size - at < sizeof block)
			return false;
		memcpy(&block, bytes + at, sizeof block);
		at += sizeof block;
		if (block.size > size - at)
			return false;
		const struct cache_block contents = { bytes + at, block.size };
		if (memcmp(block.tag, "STRS", sizeof block.tag) == 0)
			cache->strings = contents;
		else if (memcmp(block.tag, "NODE", sizeof block.tag) == 0)
			cache->nodes = contents;
		else if (memcmp(block.tag, "PACK", sizeof block.tag) == 0)
			cache->packs = contents;
		at += block.size;
	}
	/* Another packd may read an Info differently. */
	return cache->nodes.bytes && cache->packs.bytes && cache->strings.size &&
	       !cache->strings.bytes[cache->strings.size - 1] &&
	       strcmp(cache->strings.bytes, PACK_VERSION) == 0;
}

static uint64_t get_number(struct reader *reader, uint64_t most)
{
	uint64_t number = 0;
	for (unsigned shift = 0; !reader->bad && shift < 64 && reader->at < reader->end;
	     shift += 7) {
		const unsigned char byte = (unsigned char)*reader->at++;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80 && number <= most)
			return number;
		if (byte < 0x80)
			break;
	}
	reader->bad = true;
	return 0;
}

/* Each thing counted takes a byte at least, which bounds what a bad count can allocate. */
static uint32_t get_count(struct reader *reader)
{
	return (uint32_t)get_number(reader, (uint64_t)(reader->end - reader->at));
}

static const char *get_optional_text(struct reader *reader)
{
	const uint64_t place = get_number(reader, reader->cache->strings.size);
	return place ? reader->cache->strings.bytes + place - 1 : NULL;
}

static const char *get_text(struct reader *reader)
{
	const char *text = get_optional_text(reader);
	reader->bad |= !text;
	return text ? text : "";
}

/* ---- Nodes ---- */

static void get_stamp(struct reader *reader, struct stamp *stamp)
{
	stamp->device = get_number(reader, UINT64_MAX);
	stamp->inode = get_number(reader, UINT64_MAX);
	stamp->size = get_number(reader, UINT64_MAX);
	stamp->modified_ns = (int64_t)get_number(reader, UINT64_MAX);
	stamp->changed_ns = (int64_t)get_number(reader, UINT64_MAX);
}

static bool may_follow(const struct node *folder, const char *name, enum entry_type type)
{
	const size_t length = strlen(name);
	return length && !strchr(name, '/') && !is_litter(name, length) &&
	       (type == ENTRY_FOLDER || type == ENTRY_LINK || is_pack_name(name, length) ||
	        format_of_file(ALL_FORMATS, name)) &&
	       (!folder->child_count ||
	        strcmp(folder->children[folder->child_count - 1]->name, name) < 0);
}

/* Reads what follows a node's name and type. */
static void get_node(struct reader *reader, struct node *node, unsigned depth)
{
	node->marks = MARK_CACHED;
	node->format = (uint8_t)get_number(reader, UINT8_MAX);
	reader->bad |= node->format && (node->is_pack || !node->parent);
	node->is_pack |= node->format != 0;
	node->formats_seen = (uint8_t)get_number(reader, ALL_FORMATS);
	node->is_modpack = get_number(reader, node->format != 0);
	node->keeps_suffix = get_number(reader, 1);
	node->trusted = get_number(reader, 1);
	if (node->trusted)
		get_stamp(reader, &node->stamp);
	if (node->trusted && node->is_pack) {
		get_stamp(reader, &node->info_stamp);
		node->cached = (uint32_t)get_number(reader, reader->cache->packs.size);
	}
	const uint32_t count = get_count(reader);
	reader->bad |= count && depth > FOLDER_DEPTH_LIMIT + 1;
	if (!count || reader->bad)
		return;
	node->children = calloc(count, sizeof *node->children);
	reader->bad = !node->children;
	while (!reader->bad && node->child_count < count) {
		const char *name = get_text(reader);
		const enum entry_type type = (enum entry_type)get_number(reader, ENTRY_OTHER);
		struct node *child =
			may_follow(node, name, type) ? node_create(node, name, type) : NULL;
		reader->bad |= !child;
		if (child) {
			node->children[node->child_count++] = child;
			get_node(reader, child, depth + 1);
		}
	}
}

static void restore_root(struct reader *reader, struct tree *tree)
{
	struct node *restored = node_create(NULL, get_text(reader), ENTRY_LINK);
	if (!restored) {
		reader->bad = true;
		return;
	}
	get_number(reader, ENTRY_OTHER);
	get_node(reader, restored, 0);
	struct node *unused = restored;
	for (size_t i = 0; !reader->bad && unused == restored && i < tree->root_count; i++) {
		if (strcmp(tree->roots[i]->name, restored->name) == 0) {
			unused = tree->roots[i];
			tree->roots[i] = restored;
		}
	}
	tree_drop(tree, unused);
}

bool cache_restore(const struct index_cache *cache, struct tree *tree)
{
	struct reader reader = { cache, cache->nodes.bytes, cache->nodes.bytes + cache->nodes.size,
		                 false };
	reader.bad |= get_number(&reader, ALL_FORMATS) != tree->formats;
	for (uint32_t left = get_count(&reader); left && !reader.bad; left--)
		restore_root(&reader, tree);
	for (size_t i = 0; reader.bad && i < tree->root_count; i++)
		node_mark(tree->roots[i], MARK_FRESH);
	return !reader.bad;
}

/* ---- Packs ---- */

static struct origin get_origin(struct reader *reader)
{
	const char *file = get_text(reader);
	return (struct origin){ file, (unsigned)get_number(reader, UINT32_MAX) };
}

static void get_value(struct reader *reader, struct arena *arena, struct info_value *value)
{
	value->key = get_text(reader);
	value->flags = (uint32_t)get_number(reader, UINT32_MAX);
	value->origin = get_origin(reader);
	value->count = get_count(reader);
	reader->bad |= !(value->flags & INFO_LIST) && value->count != 1;
	const char **items = NEW_ARRAY(arena, const char *, value->count);
	unsigned *lines = get_number(reader, 1) ? NEW_ARRAY(arena, unsigned, value->count) : NULL;
	for (uint32_t i = 0; i < value->count; i++) {
		items[i] = get_text(reader);
		if (lines)
			lines[i] = (unsigned)get_number(reader, UINT32_MAX);
	}
	value->items = items;
	value->lines = lines;
}

static void get_info(struct reader *reader, struct arena *arena, struct info *info)
{
	info->file = get_optional_text(reader);
	info->count = get_count(reader);
	struct info_value *values = NEW_ARRAY(arena, struct info_value, info->count);
	for (size_t i = 0; !reader->bad && i < info->count; i++)
		get_value(reader, arena, &values[i]);
	info->values = values;
	for (uint32_t left = get_count(reader); left && !reader->bad; left--) {
		struct problem problem;
		problem.severity = (enum severity)get_number(reader, SEVERITY_ERROR);
		problem.origin = get_origin(reader);
		problem.message = get_text(reader);
		LIST_ADD(arena, &info->problems, problem);
	}
}

static void get_nested_site(struct reader *reader, struct arena *arena, struct pack_site *site)
{
	const char *rest = get_text(reader);
	reader->bad |= !site->archived || *rest != '/';
	site->path = arena_printf(arena, "%s%s", site->path, rest);
	site->parent_length = site->disk_length + (size_t)get_number(reader, strlen(rest));
	site->depth += (unsigned)get_number(reader, PACK_DEPTH_LIMIT + 1);
	site->format = NULL;
	site->prefix = get_optional_text(reader);
	site->name = get_optional_text(reader);
}

bool cache_read_packs(const struct index_cache *cache, uint32_t place, const struct pack_site *site,
                      struct arena *arena, pack_array *packs)
{
	if (!place)
		return false;
	struct reader reader = { cache, cache->packs.bytes + place - 1,
		                 cache->packs.bytes + cache->packs.size, false };
	const uint32_t count = get_count(&reader);
	for (uint32_t i = 0; i < count; i++) {
		struct pack_site own_site = *site;
		struct info info = { 0 };
		if (i > 0)
			get_nested_site(&reader, arena, &own_site);
		get_info(&reader, arena, &info);
		if (reader.bad)
			return false;
		const struct pack *pack =
			arena_own_pack(arena, pack_create(arena, &own_site, &info));
		LIST_ADD(arena, packs, pack);
	}
	return count > 0;
}
