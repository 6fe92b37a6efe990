/* The record, in a root's fetched/, of the repository that each fetched id came from. It is never
 * rewritten: each install adds a file with the next number, in the same transaction as its packs.
 */
#ifndef REPOSITORY_SOURCES_H
#define REPOSITORY_SOURCES_H

#include "daemon/index/catalog/repository_config.h"
#include "daemon/support/map.h"
#include "daemon/support/report.h"

struct source {
	const char *key;      /* the folded id */
	const char *identity; /* of the repository */
	const char *name;     /* that it had then, for messages */
	bool is_beside_own;   /* the user asked for it though they have a pack of that id */
};

/* Start with { 0 }. */
struct sources {
	LIST(struct source) all;
	struct map keys;
	uint64_t number; /* of the last file that was read; 0 if there was none */
};

const char *sources_path(struct arena *arena, const char *root, uint64_t number);
/* Adds those of a root. */
bool sources_read(const char *root, struct sources *sources, struct report *report);
/* Takes `text` apart. False if it is damaged or in another format. */
bool sources_parse(struct arena *arena, char *text, struct sources *sources);
void sources_write(const struct sources *sources, struct buffer *out);
const struct source *sources_find(const struct sources *sources, const char *key);
/* Returns whether that changes anything. */
bool sources_set(struct arena *arena, struct sources *sources, struct source source);

#endif
