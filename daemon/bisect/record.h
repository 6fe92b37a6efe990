/* A bisect in progress: which packs it may leave out, and what each run has shown. Pure.
 *
 * A set of packs is a text with a digit for each member of the saved order: '1' if it is in. */
#ifndef BISECT_RECORD_H
#define BISECT_RECORD_H

#include "daemon/support/report.h"

enum verdict { VERDICT_GOOD, VERDICT_BAD, VERDICT_SKIP, VERDICT_COUNT };

struct trial {
	enum verdict verdict;
	const char *set;
};

struct bisect_record {
	uint64_t order_number; /* in the history, of the saved order */
	bool is_automatic;     /* a program gives the verdicts, so a run costs nobody's attention */
	const char *suspects;  /* the others stay as they are, and are in no set */
	LIST(struct trial) trials;
	const char *step; /* what is loaded now */
};

/* "good", "bad" or "skip". */
const char *verdict_word(enum verdict verdict);
size_t set_count(const char *set);

void bisect_record_write(const struct bisect_record *record, struct buffer *out);
/* Fails as PACK_ERROR_DAMAGED, or as PACK_ERROR_VERSION for a newer format. */
bool bisect_record_parse(const char *text, size_t size, struct bisect_record *record,
                         struct report *report);

#endif
