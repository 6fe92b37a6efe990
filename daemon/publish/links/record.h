/* Which links packd made, so that it never removes another's. The file is a journal: a link is
 * claimed before it is made and released after it is gone, so a change costs only what it changes,
 * and after a crash the claims cover whatever is there. */
#ifndef LINKS_RECORD_H
#define LINKS_RECORD_H

#include "daemon/support/report.h"
#include "libpack/common/workspace.h"

struct link {
	const char *name, *target;
};

typedef LIST(struct link) link_list;

struct link_record {
	bool asked;           /* `packctl path` started the folder */
	const char *declined; /* the `links` of packd.conf that `path --off` ended, or NULL */
	const char *folder;   /* where the claims are; NULL if nowhere */
	link_list claims;     /* after a crash, a name may have several */
};

/* Borrows `bytes`. Ignores an entry that is cut short. Fails only for another format. */
bool link_record_parse(const char *bytes, size_t size, struct link_record *record,
                       struct report *report);
/* Into report->arena. No file is an empty record. */
bool link_record_read(const char *state_folder, struct link_record *record, struct report *report);
/* The claims that may have come to `folder` with a project that was moved or copied: those in
 * other folders, of this workspace and of the user's others. */
link_list link_claims_elsewhere(const struct workspace *workspace, const char *folder,
                                struct arena *arena);
bool link_record_write(const char *state_folder, const struct link_record *record,
                       struct report *report);
/* These append. After one fails, or a crash, the record has to be written whole first. */
bool link_record_claim(const char *state_folder, const link_list *links, struct report *report);
bool link_record_release(const char *state_folder, const link_list *links, struct report *report);

#endif
