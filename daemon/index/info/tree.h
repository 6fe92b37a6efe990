/* An Info's values while they are gathered: a tree with a node for each part of a dotted key, so
 * that a long name costs nothing more for the values under it until the limits are known to hold.
 * Keys may have any number of parts, so nothing here recurses. */
#ifndef INFO_TREE_H
#define INFO_TREE_H

#include "daemon/index/info/syntax.h"

struct node;

struct tree {
	struct session *session;
	struct node *root;
	struct node **slots; /* nodes by their parent and name */
	size_t mask, node_count;
	uint32_t last_identity;
	size_t values, parts, bytes; /* used of the limits, overwritten ones too */
	LIST(struct visit) visits;
};

void tree_start(struct tree *tree, struct session *session);
/* The node at the dotted `path` below `scope`, made if need be; NULL after an error at `origin`. */
struct node *tree_make(struct tree *tree, struct node *scope, const char *path,
                       struct origin origin);
/* The node at `path` if it is a block, or has keys under it; else NULL. */
struct node *tree_find_block(struct tree *tree, struct node *scope, const char *path);
/* Gives the key `path` below `scope` the value of `statement`. */
bool tree_set(struct tree *tree, struct node *scope, const char *path,
              const struct statement *statement);
/* Copies the members of `source` over those of `target`, less those that start with "__". */
bool tree_inherit(struct tree *tree, struct node *target, const struct node *source,
                  struct origin origin);
/* Counts other work that grows with a text against the same limit. */
bool tree_spend_bytes(struct tree *tree, size_t bytes, struct origin origin);
void tree_flatten(struct tree *tree, struct info *info);

#endif
