/* What a search has found, to be sorted before its visitor sees any of it. Start with { 0 }. */
#ifndef VIEW_MATCHES_H
#define VIEW_MATCHES_H

#include "libpack/common/buffer.h"

struct view_match {
	const char *key; /* sorted by `length` bytes of this, then by `rank` */
	size_t length;
	uint64_t rank;
	const char *text;   /* as it is shown */
	size_t text_length; /* set only if `text` goes on past the name */
	const pack_entry *file;
	uint32_t pack;
};

struct match_list {
	struct view_match *at;
	size_t count;
	struct buffer memory;
};

void matches_add(struct match_list *matches, struct view_match match);
/* Fails if any matches_add() did. */
bool matches_sort(struct match_list *matches, pack_error *error);
/* The end of the matches that have the key of match `first`. */
size_t matches_group_end(const struct match_list *matches, size_t first);
void matches_free(struct match_list *matches);

#endif
