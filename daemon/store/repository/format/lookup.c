#include "daemon/store/repository/format/lookup.h"

#include "daemon/store/repository/format/head.h"
#include "daemon/support/map.h"

#include <libdeflate.h>

/* "PKL1" as a number, so that another byte order does not pass. */
enum { LOOKUP_MAGIC = 0x504b4c31, ID_SEED = 0, OFFER_SEED = 1 };

struct lookup_header {
	uint32_t magic, rows, buckets, names, summaries, words_size, text_size;
};

/* Buckets and `next` hold an index plus one, or 0. Chains only lead to earlier names. */
struct lookup_name {
	uint32_t row, key, next; /* `key` is an offset in the words */
};

/* A run of the words that a search looks at. Runs are in order, and each ends in a NUL. */
struct lookup_summary {
	uint32_t start, row;
};

struct newest {
	uint32_t row;
	struct version version;
};

struct builder {
	struct arena *arena, *scratch;
	struct buffer *words;
	row_list rows, hashes;
	LIST(struct lookup_name) names;
	LIST(struct lookup_summary) summaries;
	LIST(struct newest) newest;
	struct map ids;
};

static uint32_t hash_of(uint32_t seed, const char *key)
{
	/* The low bit tells an id from an offer, so that they never share a bucket. */
	return libdeflate_crc32(0, key, strlen(key)) << 1 | seed;
}

static void add_name(struct builder *builder, uint32_t seed, const char *key, uint32_t row)
{
	LIST_ADD(builder->arena, &builder->names,
	         (struct lookup_name){ row, (uint32_t)builder->words->length, 0 });
	LIST_ADD(builder->arena, &builder->hashes, hash_of(seed, key));
	buffer_add(builder->words, key, strlen(key) + 1);
}

static void add_entry(struct builder *builder, const struct index_entry *entry, uint32_t row)
{
	struct arena *arena = builder->arena, *scratch = builder->scratch;
	const char *key = name_of(scratch, entry->id).key;
	add_name(builder, ID_SEED, key, row);
	LIST_EACH (alias, &entry->aliases)
		add_name(builder, OFFER_SEED, name_of(scratch, *alias).key, row);
	LIST_EACH (asset, &entry->assets)
		add_name(builder, OFFER_SEED, name_of(scratch, *asset).key, row);
	if (entry->file.yanked)
		return;
	struct newest newest = { row, entry_version(scratch, entry) };
	newest.version.label = arena_text(arena, newest.version.label);
	const uint32_t known = map_find(&builder->ids, key);
	if (known == MAP_NONE) {
		*map_at(arena, &builder->ids, arena_text(arena, key)) =
			(uint32_t)builder->newest.count;
		LIST_ADD(arena, &builder->newest, newest);
	} else if (version_compare(&newest.version, &builder->newest.at[known].version) >= 0) {
		builder->newest.at[known] = newest;
	}
}

static const char *add_lines(struct builder *builder, const struct buffer *text)
{
	const char *line = text->data + strlen(INDEX_FIRST_LINE), *end = text->data + text->length;
	for (uint32_t row = 0;; row++) {
		LIST_ADD(builder->arena, &builder->rows, (uint32_t)(line - text->data));
		if (line == end)
			return NULL;
		const char *feed = memchr(line, '\n', (size_t)(end - line));
		struct index_entry entry;
		if (!feed || !entry_parse(builder->scratch, line, (size_t)(feed - line), &entry) ||
		    (!row && *entry.inside))
			return arena_printf(builder->arena, "cannot be read at line %u", row + 2);
		add_entry(builder, &entry, row);
		arena_reset(builder->scratch);
		line = feed + 1;
	}
}

static void add_summaries(struct builder *builder, const struct lookup *lookup)
{
	struct arena *scratch = builder->scratch;
	LIST_EACH (newest, &builder->newest) {
		struct index_entry entry;
		if (!lookup_entry(scratch, lookup, newest->row, &entry))
			continue;
		const char *text =
			arena_printf(scratch, "%s\n%s\n%s\n%s", entry.id, entry.title,
		                     texts_join(scratch, &entry.tags, "\n", SIZE_MAX),
		                     texts_join(scratch, &entry.aliases, "\n", SIZE_MAX));
		const char *key = name_of(scratch, text).key;
		LIST_ADD(builder->arena, &builder->summaries,
		         (struct lookup_summary){ (uint32_t)builder->words->length, newest->row });
		buffer_add(builder->words, key, strlen(key) + 1);
		arena_reset(scratch);
	}
}

/* Returns the size of the tables. Only `header` is read. */
static uint64_t tables_size(const struct lookup_header *header)
{
	return sizeof *header + ((uint64_t)header->rows + 1 + header->buckets) * sizeof(uint32_t) +
	       (uint64_t)header->names * sizeof(struct lookup_name) +
	       (uint64_t)header->summaries * sizeof(struct lookup_summary) + header->words_size;
}

static void point_into(struct lookup *lookup, const struct lookup_header *header)
{
	lookup->header = header;
	lookup->row_count = header->rows;
	lookup->rows = (const void *)(header + 1);
	lookup->buckets = lookup->rows + header->rows + 1;
	lookup->names = (const void *)(lookup->buckets + header->buckets);
	lookup->summaries = (const void *)(lookup->names + header->names);
	lookup->words = (const void *)(lookup->summaries + header->summaries);
}

#define ADD_ITEMS(out, list)                                           \
	buffer_add(out, (list)->count ? (const void *)(list)->at : "", \
	           (list)->count * sizeof *(list)->at)

const char *lookup_build(struct arena *arena, const struct buffer *text, struct buffer *tables,
                         struct lookup *lookup)
{
	buffer_check(text);
	struct arena *work = arena_child(arena);
	struct builder builder = { work, arena_child(work), .words = arena_buffer(work) };
	const char *fault = format_fault(text->length ? text->data : "", "index-format");
	if (fault || (fault = add_lines(&builder, text)))
		return fault;
	struct lookup_header header = { LOOKUP_MAGIC, (uint32_t)builder.rows.count - 1,
		                        .buckets = 2, .names = (uint32_t)builder.names.count,
		                        .text_size = (uint32_t)text->length };
	*lookup = (struct lookup){ &header, header.rows, builder.rows.at, .text = text->data };
	add_summaries(&builder, lookup);
	buffer_add(builder.words, "", 1);
	buffer_check(builder.words);
	header.summaries = (uint32_t)builder.summaries.count;
	header.words_size = (uint32_t)builder.words->length;
	while (header.buckets < header.names)
		header.buckets *= 2;
	uint32_t *buckets = NEW_ARRAY(work, uint32_t, header.buckets);
	for (uint32_t i = 0; i < builder.names.count; i++) {
		uint32_t *bucket = &buckets[builder.hashes.at[i] & (header.buckets - 1)];
		builder.names.at[i].next = *bucket;
		*bucket = i + 1;
	}
	buffer_add(tables, &header, sizeof header);
	ADD_ITEMS(tables, &builder.rows);
	buffer_add(tables, buckets, header.buckets * sizeof *buckets);
	ADD_ITEMS(tables, &builder.names);
	ADD_ITEMS(tables, &builder.summaries);
	buffer_add(tables, builder.words->data, builder.words->length);
	point_into(lookup, (const void *)buffer_text(tables));
	arena_free(work);
	return NULL;
}

bool lookup_open(const void *bytes, size_t size, struct lookup *lookup)
{
	const struct lookup_header *header = bytes;
	if (size < sizeof *header || header->magic != LOOKUP_MAGIC || !header->buckets ||
	    !header->words_size || tables_size(header) + header->text_size != size)
		return false;
	point_into(lookup, header);
	lookup->text = lookup->words + header->words_size;
	return lookup->text[-1] == '\0';
}

bool lookup_entry(struct arena *arena, const struct lookup *lookup, uint32_t row,
                  struct index_entry *entry)
{
	if (row >= lookup->row_count)
		return false;
	const uint32_t start = lookup->rows[row], end = lookup->rows[row + 1];
	return start < end && end <= lookup->header->text_size &&
	       entry_parse(arena, lookup->text + start, end - start - 1, entry);
}

entry_array lookup_file(struct arena *arena, const struct lookup *lookup, uint32_t row,
                        uint32_t *first)
{
	entry_array entries = { 0 };
	struct index_entry entry;
	bool is_read;
	while ((is_read = lookup_entry(arena, lookup, row, &entry)) && *entry.inside)
		row--;
	for (*first = row; is_read;
	     is_read = lookup_entry(arena, lookup, ++row, &entry) && *entry.inside) {
		if (entries.count)
			entry.file = entries.at[0].file;
		LIST_ADD(arena, &entries, entry);
	}
	return entries;
}

static const char *word_at(const struct lookup *lookup, uint32_t offset)
{
	return offset < lookup->header->words_size ? lookup->words + offset : "";
}

static row_list find_rows(struct arena *arena, const struct lookup *lookup, uint32_t seed,
                          const char *key)
{
	row_list rows = { 0 };
	uint32_t next = lookup->buckets[hash_of(seed, key) & (lookup->header->buckets - 1)];
	for (uint32_t limit = lookup->header->names; next && next <= limit;) {
		const struct lookup_name *name = &lookup->names[limit = next - 1];
		if (strcmp(word_at(lookup, name->key), key) == 0)
			LIST_ADD(arena, &rows, name->row);
		next = name->next;
	}
	return rows;
}

row_list lookup_id(struct arena *arena, const struct lookup *lookup, const char *key)
{
	return find_rows(arena, lookup, ID_SEED, key);
}

row_list lookup_offer(struct arena *arena, const struct lookup *lookup, const char *key)
{
	return find_rows(arena, lookup, OFFER_SEED, key);
}

row_list lookup_search(struct arena *arena, const struct lookup *lookup, const text_list *words)
{
	row_list rows = { 0 };
	for (uint32_t i = 0; i < lookup->header->summaries; i++) {
		const char *summary = word_at(lookup, lookup->summaries[i].start);
		size_t found = 0;
		while (found < words->count && strstr(summary, words->at[found]))
			found++;
		if (found == words->count)
			LIST_ADD(arena, &rows, lookup->summaries[i].row);
	}
	return rows;
}
