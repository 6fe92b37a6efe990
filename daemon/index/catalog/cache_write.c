#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/cache_format.h"
#include "daemon/support/map.h"

#include <libdeflate.h>

struct writer {
	struct arena *scratch;
	struct buffer *strings, *nodes, *packs;
	struct map string_places;
};

static void put_number(struct buffer *out, uint64_t number)
{
	unsigned char bytes[10];
	size_t size = 0;
	for (; number >= 0x80; number >>= 7)
		bytes[size++] = (unsigned char)(number | 0x80);
	bytes[size++] = (unsigned char)number;
	buffer_add(out, bytes, size);
}

static uint32_t intern(struct writer *writer, const char *text)
{
	const size_t length = strlen(text);
	uint32_t *place =
		map_slot(writer->scratch, &writer->string_places, text, hash_bytes(text, length));
	if (*place == MAP_NONE) {
		*place = (uint32_t)writer->strings->length;
		buffer_add(writer->strings, text, length + 1);
	}
	return *place;
}

static void put_text(struct writer *writer, struct buffer *out, const char *text)
{
	put_number(out, text ? 1 + (uint64_t)intern(writer, text) : 0);
}

static void put_stamp(struct buffer *out, const struct stamp *stamp)
{
	put_number(out, stamp->device);
	put_number(out, stamp->inode);
	put_number(out, stamp->size);
	put_number(out, (uint64_t)stamp->modified_ns);
	put_number(out, (uint64_t)stamp->changed_ns);
}

static void put_origin(struct writer *writer, struct origin origin)
{
	put_text(writer, writer->packs, origin.file);
	put_number(writer->packs, origin.line);
}

static void put_info(struct writer *writer, const struct info *info)
{
	struct buffer *out = writer->packs;
	put_text(writer, out, info->file);
	put_number(out, info->count);
	for (size_t i = 0; i < info->count; i++) {
		const struct info_value *value = &info->values[i];
		put_text(writer, out, value->key);
		put_number(out, value->flags);
		put_origin(writer, value->origin);
		put_number(out, value->count);
		put_number(out, value->lines != NULL);
		for (uint32_t item = 0; item < value->count; item++) {
			put_text(writer, out, value->items[item]);
			if (value->lines)
				put_number(out, value->lines[item]);
		}
	}
	put_number(out, info->problems.count);
	LIST_EACH (problem, &info->problems) {
		put_number(out, problem->severity);
		put_origin(writer, problem->origin);
		put_text(writer, out, problem->message);
	}
}

static void put_packs(struct writer *writer, const struct pack_set *set)
{
	struct buffer *out = writer->packs;
	put_number(out, set->count);
	for (size_t i = 0; i < set->count; i++) {
		const struct pack_site *site = &set->packs[i]->site;
		/* The first is the node itself, whose site the scan knows. */
		if (i > 0) {
			put_text(writer, out, site->path + site->disk_length);
			put_number(out, site->parent_length - site->disk_length);
			put_number(out, site->depth - set->packs[0]->site.depth);
			put_text(writer, out, site->prefix);
			put_text(writer, out, site->name);
		}
		put_info(writer, &set->packs[i]->info);
	}
}

static void put_node(void *context, struct node *node)
{
	struct writer *writer = context;
	struct buffer *out = writer->nodes;
	const bool trusted = node->trusted && !node->deferred && (node->packs || !node->is_pack);
	put_text(writer, out, node->name);
	put_number(out, node->type);
	put_number(out, node->format);
	put_number(out, node->formats_seen);
	put_number(out, node->is_modpack);
	put_number(out, node->keeps_suffix);
	put_number(out, trusted);
	if (trusted)
		put_stamp(out, &node->stamp);
	if (trusted && node->is_pack) {
		put_stamp(out, &node->info_stamp);
		put_number(out, 1 + writer->packs->length);
		put_packs(writer, node->packs);
	}
	put_number(out, node->child_count);
}

static void put_block(struct buffer *out, const char tag[4], struct buffer *contents)
{
	const char *bytes = buffer_text(contents);
	if (contents->length >= UINT32_MAX)
		out_of_memory();
	struct cache_block_header header = { .size = (uint32_t)contents->length };
	memcpy(header.tag, tag, sizeof header.tag);
	buffer_add(out, &header, sizeof header);
	buffer_add(out, bytes, contents->length);
}

void cache_write(const struct tree *tree, struct arena *scratch, struct buffer *out)
{
	struct writer writer = {
		scratch, arena_buffer(scratch), arena_buffer(scratch), arena_buffer(scratch), { 0 }
	};
	intern(&writer, PACK_VERSION);
	put_number(writer.nodes, tree->formats);
	put_number(writer.nodes, tree->root_count);
	tree_walk(tree, put_node, &writer);

	struct cache_header header = { .format = CACHE_FORMAT, .byte_order = CACHE_BYTE_ORDER };
	const size_t start = out->length, body = start + sizeof header;
	buffer_add(out, &header, sizeof header);
	put_block(out, "STRS", writer.strings);
	put_block(out, "NODE", writer.nodes);
	put_block(out, "PACK", writer.packs);
	header.checksum = libdeflate_crc32(0, buffer_text(out) + body, out->length - body);
	memcpy(header.magic, CACHE_MAGIC, sizeof header.magic);
	memcpy(out->data + start, &header, sizeof header);
}
