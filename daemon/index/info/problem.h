/* Something wrong with a pack or a file, and where. */
#ifndef INFO_PROBLEM_H
#define INFO_PROBLEM_H

#include "daemon/support/list.h"

enum severity {
	SEVERITY_DOOMSDAY, /* packd reads it, but Doomsday does not; see check_doomsday() */
	SEVERITY_ADVICE,   /* only `check` reports it, as a warning */
	SEVERITY_WARNING,  /* reported at load too: something that the author wrote has no effect */
	SEVERITY_ERROR     /* makes a pack invalid */
};

struct origin {
	const char *file; /* relative to the pack, or absolute for a patch; "" is the pack itself */
	unsigned line;    /* from 1; 0 if none */
};

struct problem {
	enum severity severity;
	struct origin origin;
	const char *message; /* the cause and the fix, without the place */
};

typedef LIST(struct problem) problem_list;

PRINTF_LIKE(5)
void problem_add(struct arena *arena, problem_list *problems, enum severity severity,
                 struct origin origin, const char *format, ...);
/* The first error, or NULL. */
const struct problem *problems_error(const problem_list *problems);
/* "FOLDER/FILE:LINE", less the parts that are absent. */
const char *origin_text(struct arena *arena, const char *folder, struct origin origin);
/* "FOLDER/FILE:LINE: MESSAGE". */
const char *problem_text(struct arena *arena, const char *folder, const struct problem *problem);

#endif
