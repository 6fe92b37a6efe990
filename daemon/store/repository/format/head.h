/* The texts of a repository's signed files: its head and its key lists. See pack-repository(5). */
#ifndef FORMAT_HEAD_H
#define FORMAT_HEAD_H

#include "daemon/store/repository/format/digest.h"
#include "daemon/store/repository/format/signature.h"
#include "daemon/support/list.h"

#define HEAD_NAMESPACE "packd-head"
#define KEYS_NAMESPACE "packd-keys"

enum { SIGNED_FILE_LIMIT = 1 << 20, KEY_LIST_LIMIT = 1000 };

struct head {
	const char *name;
	uint64_t keys_number;
	const char *keys_hash;
	uint64_t serial;
	uint64_t date, expires; /* seconds since 1970; `expires` is 0 for never */
	struct blob index;
};

typedef LIST(struct public_key) key_array;

struct key_list {
	uint64_t number;
	const char *previous; /* the hash of the list before; in the first, random digits */
	key_array keys;
};

/* Both parsers return NULL, or what is wrong, to follow the file's name. */
const char *head_parse(struct arena *arena, const char *text, struct head *head);
void head_write(const struct head *head, struct buffer *out);
const char *key_list_parse(struct arena *arena, const char *text, struct key_list *list);
void key_list_write(const struct key_list *list, struct buffer *out);

bool keys_include(const key_array *keys, const char *fingerprint);
/* What is wrong with the first line of a text that should start "NAME: 1"; or NULL. */
const char *format_fault(const char *text, const char *name);

#endif
