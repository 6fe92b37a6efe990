/* A root's trash. A pack keeps its name there, so `mv` brings it back: the first of a name is in
 * .trash, later ones in .trash/2, .trash/3 and so on. */
#ifndef STORE_TRASH_H
#define STORE_TRASH_H

#include "daemon/order/state/state.h"

/* The folder for the packs that are the `number`th of their name, from 1. */
const char *trash_folder(struct arena *arena, const char *root, unsigned number);
/* Whether it is named like those folders, as the mod "2048" is. It then goes into one of them. */
bool trash_is_number(const char *name);
/* What is in a root's trash, in no order. */
text_list trash_paths(struct arena *arena, const char *root);
/* The pack at one of those paths, and those nested in it; none if it is no pack. */
pack_array trash_scan(struct arena *arena, const char *path, unsigned formats);

struct trashed {
	const char *path;     /* in the trash; NULL if none was found */
	const char *original; /* where it was */
};

/* The latest file or folder in the trash that has the copy which `member` was loaded from. */
struct trashed trash_find(struct arena *arena, const struct config *config,
                          const struct member *member);
/* Fails the report, and says how to bring it back and then run `command`. */
bool trash_refuse(const struct trashed *trashed, const struct member *member, const char *command,
                  struct report *report);

#endif
