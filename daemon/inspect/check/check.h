/* Finding what is wrong with packs, without loading them. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "daemon/index/catalog/catalog.h"

struct finding {
	const char *file; /* absolute, and through archives */
	unsigned line;    /* from 1; 0 if none */
	bool error;       /* else a warning */
	/* It is about packs that this workspace lacks, so it need not hold where the pack is used.
	 * That stops no `build` or `install`. */
	bool unmet;
	const char *message;
	bool is_clutter; /* it names files that `build` leaves out */
};

typedef LIST(struct finding) finding_list;

/* Adds what is wrong with `packs`, their files and their rules. They may come from `catalog` or
 * from scan_pack(); rules are held against both. `catalog` may be NULL. It reads every archived
 * file, so it is not for LANE_LOOP. False only if the report has failed. */
bool check_packs(const struct catalog *catalog, const pack_array *packs, finding_list *findings,
                 struct report *report);
/* Adds problems whose origins are relative to `folder`. */
void findings_add_problems(struct arena *arena, finding_list *findings, const char *folder,
                           const problem_list *problems);
/* Adds a text that starts "PATH: " or "PATH:LINE: ". Any other is put down to `file`. */
void findings_add_text(struct arena *arena, finding_list *findings, const char *text,
                       const char *file, bool error);
/* Puts findings in order of file and line, each once. */
void findings_sort(finding_list *findings);
/* Gives a warning that repeats only once, with a count. Errors all stay. */
void findings_fold(struct arena *arena, finding_list *findings);
/* "FILE:LINE: error: MESSAGE", as a compiler prints it. */
const char *finding_text(struct arena *arena, const struct finding *finding);

#endif
