/* What the parts of the checker share. */
#ifndef CHECK_CHECKER_H
#define CHECK_CHECKER_H

#include "daemon/inspect/check/check.h"
#include "daemon/inspect/lock/pack_walk.h"

struct checker {
	struct report *report;
	struct arena *arena;
	finding_list *findings;
	const struct catalog *catalog;   /* has every subject */
	pack_array subjects;             /* the packs being checked, each once */
	struct doomsday_check *doomsday; /* what check_doomsday() keeps between packs */
};

enum finding_flag {
	FINDING_WARNING = 0,
	FINDING_ERROR = 1 << 0,
	FINDING_UNMET = 1 << 1,
	FINDING_CLUTTER = 1 << 2
};

/* `flags` is a set of enum finding_flag. */
PRINTF_LIKE(5)
void checker_add(struct checker *checker, const struct pack *pack, struct origin origin,
                 unsigned flags, const char *format, ...);
#define checker_warn(checker, pack, origin, ...) \
	checker_add(checker, pack, origin, FINDING_WARNING, __VA_ARGS__)

/* What the Info says, and the name. */
void check_metadata(struct checker *checker, const struct pack *pack, struct arena *scratch);
/* The files, and the paths that the Info gives. False if the walk has stopped. */
bool check_files(struct checker *checker, const struct pack *pack, struct pack_walk *walk);
/* Files that the author did not mean to have, or to have there. */
void check_strays(struct checker *checker, const struct listing *listing, struct arena *scratch);
/* The script that Doomsday runs for a pack's metadata, or NULL. */
const struct listed_file *find_init_script(const struct listing *listing);
/* All that only Doomsday minds. Every such warning comes from here. After check_files(). */
void check_doomsday(struct checker *checker, const struct pack *pack, struct pack_walk *walk);
/* The rules of all subjects, against each other and the catalog. */
bool check_rules(struct checker *checker);

#endif
