/* The arguments of a program that stand for the loaded packs, such as {paths}. */
#ifndef RUN_PLACEHOLDERS_H
#define RUN_PLACEHOLDERS_H

#include "cli/core/session.h"

/* The command line of one start of the program, and what was made for it. */
struct expansion {
	const struct invocation *call;
	pack_client *client;
	char **words; /* ends with NULL */
	size_t count, room;
	struct run_folder *folder;  /* NULL until something needs it */
	const char *links;          /* NULL unless {links} was used */
	const char *tree;           /* the same for {tree} */
	struct mount_helper *mount; /* NULL unless that is mounted */
};

/* Expands call->program for the order as it is now. A failure ends packctl, and cleans up. */
struct expansion *expansion_create(const struct invocation *call, pack_client *client);
/* Once the program has ended: removes what was made for it, and names the files that it wrote. */
void expansion_end(struct expansion *expansion);
/* A folder for what has to last until then. */
const char *expansion_folder(struct expansion *expansion);

#endif
