/* A repository's index: a line for each pack. See pack-repository(5). */
#ifndef FORMAT_INDEX_H
#define FORMAT_INDEX_H

#include "daemon/index/pack/pack.h"
#include "daemon/store/repository/format/digest.h"

#define INDEX_FIRST_LINE "index-format: 1\n"

enum { INDEX_BYTE_LIMIT = 1 << 30, RULE_KINDS = RULE_LOAD_BEFORE + 1 };

/* A published file. Its outermost pack's line comes first, and those of its nested packs follow. */
struct index_file {
	const char *name; /* which gives ids, so that it has to be restored */
	const char *format;
	struct blob bytes;
	struct blob map;    /* of size 0 if it has none */
	const char *yanked; /* the reason, which may be ""; NULL if it is not */
};

struct index_entry {
	const char *id, *version, *contents;
	struct index_file file;
	const char *inside; /* a nested pack's path in the file; else "" */
	bool has_plugin;
	const char *title;
	text_list tags, aliases, assets, rules[RULE_KINDS];
};

typedef LIST(struct index_entry) entry_array;

/* Reads a line, less its line feed, into `arena`. False if it is damaged. */
bool entry_parse(struct arena *arena, const char *line, size_t length, struct index_entry *entry);
void entry_write(const struct index_entry *entry, struct buffer *out);
struct version entry_version(struct arena *arena, const struct index_entry *entry);
/* "ID VERSION is yanked: REASON". */
const char *entry_yank_text(struct arena *arena, const struct index_entry *entry);

/* Both return NULL, or what is wrong, to follow the file's name. */
const char *index_inflate(const struct buffer *gzip, struct buffer *text);
const char *index_deflate(const struct buffer *text, struct buffer *gzip);

#endif
