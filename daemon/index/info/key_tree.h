/* An Info's values while they are gathered: a tree with a node for each part of a dotted key, so
 * that a long name costs nothing more for the values under it until the limits are known to hold.
 * Keys may have any number of parts, so nothing here recurses. */
#ifndef INFO_KEY_TREE_H
#define INFO_KEY_TREE_H

#include "daemon/index/info/syntax.h"
#include "daemon/support/map.h"

struct key_node;

struct key_tree {
	struct parse_context *parse;
	struct key_node *root;
	struct map index; /* from a parent's number and a name, to a place in `indexed` */
	LIST(struct key_node *) indexed;
	uint32_t last_number;
	bool flags_all_repeats; /* else only those at the top level */
	char *key;              /* working space for keys of the index */
	size_t key_room;
	size_t values, parts, bytes; /* used of the limits, overwritten ones too */
	LIST(struct inherited_key) inherited;
};

void key_tree_start(struct key_tree *tree, struct parse_context *parse);
/* The node at the dotted `path` below `scope`, made if need be; NULL after an error at `origin`. */
struct key_node *key_tree_make(struct key_tree *tree, struct key_node *scope, const char *path,
                               struct origin origin);
/* The node at `path` if it is a block, or has keys under it; else NULL. */
struct key_node *key_tree_find_block(struct key_tree *tree, struct key_node *scope,
                                     const char *path);
bool key_tree_has_value(const struct key_node *node);
/* Gives the key `path` below `scope` the value of `statement`. */
bool key_tree_set(struct key_tree *tree, struct key_node *scope, const char *path,
                  const struct statement *statement);
/* Copies the members of `source` over those of `target`, less those that start with "__". */
bool key_tree_inherit(struct key_tree *tree, struct key_node *target, const struct key_node *source,
                      struct origin origin);
/* Counts other work that grows with a text against the same limit. */
bool key_tree_count_bytes(struct key_tree *tree, size_t bytes, struct origin origin);
void key_tree_flatten(struct key_tree *tree, struct info *info);

#endif
