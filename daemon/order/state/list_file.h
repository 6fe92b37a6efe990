/* Lists and locks: a load order as text. See pack-list(5). */
#ifndef STATE_LIST_FILE_H
#define STATE_LIST_FILE_H

#include "daemon/order/state/state.h"

enum { HASH_DIGITS = 64 };

struct list_line {
	struct want want; /* in a lock, the spec is just the id */
	unsigned line;
	/* In a lock only: */
	const char *version; /* as written in the pack, which need not be readable as a version */
	const char *sha256;  /* 64 hexadecimal digits, in lower case */
	bool dependency;
};

struct list_file {
	const char *name; /* for messages */
	bool is_lock;
	LIST(struct list_line) lines;
};

/* Reads bytes in any encoding that an Info may have. An error starts with "NAME:LINE: ". */
bool list_file_parse(const char *name, const char *bytes, size_t size, struct list_file *list,
                     struct report *report);
void list_file_write(const struct list_file *list, struct buffer *out);

#endif
