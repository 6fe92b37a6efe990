/* An index with tables that find its lines, so that a request parses only those that it uses. The
 * tables and the text after them are cached as one file, which is mapped. */
#ifndef FORMAT_LOOKUP_H
#define FORMAT_LOOKUP_H

#include "daemon/store/repository/format/index.h"

struct lookup {
	const struct lookup_header *header;
	uint32_t row_count;
	const uint32_t *rows; /* where each line starts in `text`, and then where the last ends */
	const uint32_t *buckets;
	const struct lookup_name *names;
	const struct lookup_summary *summaries;
	const char *words, *text;
};

typedef LIST(uint32_t) row_list;

/* Checks every line of `text`, and writes the tables. Both have to outlast the result. Returns
 * NULL, or what is wrong with the index. */
const char *lookup_build(struct arena *arena, const struct buffer *text, struct buffer *tables,
                         struct lookup *lookup);
/* Uses tables that are followed by their text. False if they are not this release's, or cut short.
 */
bool lookup_open(const void *bytes, size_t size, struct lookup *lookup);

/* False if there is no such row, or the cache was damaged. */
bool lookup_entry(struct arena *arena, const struct lookup *lookup, uint32_t row,
                  struct index_entry *entry);
/* The entries of the file that has `row`. *first gets the row of its outermost pack. */
entry_array lookup_file(struct arena *arena, const struct lookup *lookup, uint32_t row,
                        uint32_t *first);
/* The rows of the packs that have the folded id, the latest published first. */
row_list lookup_id(struct arena *arena, const struct lookup *lookup, const char *key);
/* The same for an alias or asset. */
row_list lookup_offer(struct arena *arena, const struct lookup *lookup, const char *key);
/* For each id, the row of the newest version that is not yanked, if its id, title, tags and aliases
 * have all of the folded `words`. */
row_list lookup_search(struct arena *arena, const struct lookup *lookup, const text_list *words);

#endif
