#include "daemon/index/info/key_tree.h"

#include <string.h>

/* These bound the memory and the work of an Info that stays within the limit on values. */
enum { PART_LIMIT = 3 * INFO_VALUE_LIMIT, TEXT_LIMIT = 128 << 20 };

enum { USUAL_KEYS = 20, NUMBER_BYTES = 5 };

struct key_part {
	const char *text;
	uint32_t length;
};

struct key_node {
	struct key_node *parent, *first_child, *sibling;
	const struct statement *statement; /* its value, or NULL */
	struct key_part name;
	/* Lazy indexing: this is 0, and the children are not in the tree's index, until one of them
	 * is looked up. Most inherited nodes never are. */
	uint32_t number;
	uint32_t key_length;
	uint32_t flags;    /* INFO_HIDDEN and INFO_REPEATED */
	bool is_inherited; /* so setting it is no repeat */
};

/* A node to be copied, with the value that it had before the copying began. */
struct inherited_key {
	const struct key_node *node;
	const struct statement *statement;
	size_t parent; /* an index into the same list */
	struct key_node *copy;
};

void key_tree_start(struct key_tree *tree, struct parse_context *parse)
{
	*tree = (struct key_tree){ .parse = parse, .root = NEW(parse->arena, struct key_node) };
	map_reserve(parse->arena, &tree->index, USUAL_KEYS);
}

/* Takes the first part off *path, which becomes NULL after the last. */
static struct key_part next_part(const char **path)
{
	const char *text = *path, *dot = strchr(text, '.');
	const size_t length = dot ? (size_t)(dot - text) : strlen(text);
	*path = dot ? dot + 1 : NULL;
	return (struct key_part){ text, (uint32_t)length };
}

/* A child's key in the index: its parent's number, in bytes that are never NUL, then its name.
 * It lasts until the next call. */
static const char *index_key(struct key_tree *tree, const struct key_node *parent,
                             struct key_part name)
{
	const size_t size = NUMBER_BYTES + (size_t)name.length + 1;
	if (size > tree->key_room) {
		tree->key_room = 2 * size;
		tree->key = NEW_ARRAY(tree->parse->arena, char, tree->key_room);
	}
	for (size_t i = 0; i < NUMBER_BYTES; i++)
		tree->key[i] = (char)(0x80 | (parent->number >> 7 * i & 0x7f));
	memcpy(tree->key + NUMBER_BYTES, name.text, name.length);
	tree->key[size - 1] = '\0';
	return tree->key;
}

static bool is_private(struct key_part name)
{
	return name.length >= 2 && name.text[0] == '_' && name.text[1] == '_';
}

static bool is_type(struct key_part name)
{
	return name.length == strlen("__type__") && memcmp(name.text, "__type__", name.length) == 0;
}

static struct key_node *add_child(struct key_tree *tree, struct key_node *parent,
                                  struct key_part name)
{
	struct key_node *node = NEW(tree->parse->arena, struct key_node);
	*node = (struct key_node){
		.parent = parent,
		.sibling = parent->first_child,
		.name = name,
		.key_length = parent->key_length + (parent != tree->root) + name.length,
		.flags = is_private(name) && !is_type(name) ? INFO_HIDDEN
		                                            : parent->flags & INFO_HIDDEN,
	};
	parent->first_child = node;
	return node;
}

static struct key_node *index_node(struct key_tree *tree, struct key_node *node)
{
	struct arena *arena = tree->parse->arena;
	const char *key = arena_text(arena, index_key(tree, node->parent, node->name));
	*map_at(arena, &tree->index, key) = (uint32_t)tree->indexed.count;
	LIST_ADD(arena, &tree->indexed, node);
	return node;
}

static struct key_node *find_child(struct key_tree *tree, struct key_node *parent,
                                   struct key_part name)
{
	if (!parent->number) {
		parent->number = ++tree->last_number;
		for (struct key_node *child = parent->first_child; child; child = child->sibling)
			index_node(tree, child);
	}
	const char *key = index_key(tree, parent, name);
	const uint32_t found = map_find(&tree->index, key);
	return found == MAP_NONE ? NULL : tree->indexed.at[found];
}

static struct key_node *child_of(struct key_tree *tree, struct key_node *parent,
                                 struct key_part name)
{
	struct key_node *child = find_child(tree, parent, name);
	return child ? child : index_node(tree, add_child(tree, parent, name));
}

static bool count_usage(struct key_tree *tree, size_t values, size_t parts, size_t bytes,
                        struct origin origin)
{
	tree->values += values;
	tree->parts += parts;
	tree->bytes += bytes;
	if (tree->values > INFO_VALUE_LIMIT)
		return parse_too_many(tree->parse, origin);
	if (tree->parts > PART_LIMIT)
		return parse_fail(tree->parse, origin,
		                  "the Info's keys are past the limit of 3,000,000 dotted parts, "
		                  "counting what 'inherits' and '@include' repeat");
	return tree->bytes <= TEXT_LIMIT ||
	       parse_fail(tree->parse, origin,
	                  "the Info's full keys and values are past the limit of 128 MiB, counting "
	                  "what 'inherits' and '@include' repeat");
}

bool key_tree_count_bytes(struct key_tree *tree, size_t bytes, struct origin origin)
{
	return count_usage(tree, 0, 0, bytes, origin);
}

static size_t values_in(const struct statement *statement)
{
	return !statement ? 0 : statement->value.count ? statement->value.count : 1;
}

static bool count_text(struct key_tree *tree, const struct key_node *node, struct origin origin)
{
	return !node->statement ||
	       key_tree_count_bytes(tree, node->key_length + node->statement->text_size, origin);
}

struct key_node *key_tree_make(struct key_tree *tree, struct key_node *scope, const char *path,
                               struct origin origin)
{
	while (path) {
		if (!count_usage(tree, 0, 1, 0, origin))
			return NULL;
		const struct key_part name = next_part(&path);
		if (!name.length)
			parse_warn(tree->parse, SEVERITY_DOOMSDAY, origin,
			           "Doomsday refuses a name with a '.' at an end, or two in a row; "
			           "rename it");
		scope = child_of(tree, scope, name);
	}
	return scope;
}

struct key_node *key_tree_find_block(struct key_tree *tree, struct key_node *scope,
                                     const char *path)
{
	while (scope && path)
		scope = find_child(tree, scope, next_part(&path));
	return scope && scope->first_child ? scope : NULL;
}

bool key_tree_has_value(const struct key_node *node)
{
	return node->statement != NULL;
}

bool key_tree_set(struct key_tree *tree, struct key_node *scope, const char *path,
                  const struct statement *statement)
{
	const struct origin origin = statement->value.origin;
	struct key_node *node = key_tree_make(tree, scope, path, origin);
	if (!node)
		return false;
	if ((node->parent == tree->root || tree->flags_all_repeats) && node->statement &&
	    !node->is_inherited && node->statement != statement &&
	    node->statement->value.origin.file == origin.file)
		node->flags |= INFO_REPEATED;
	node->statement = statement;
	node->is_inherited = false;
	return count_usage(tree, values_in(statement), 0, 0, origin) &&
	       count_text(tree, node, origin);
}

/* Lists `top` and the members to inherit from it in tree->inherited, parents first. */
static void list_members(struct key_tree *tree, const struct key_node *top)
{
	struct arena *arena = tree->parse->arena;
	tree->inherited.count = 0;
	LIST_ADD(arena, &tree->inherited, (struct inherited_key){ .node = top });
	for (size_t i = 0; i < tree->inherited.count; i++) {
		for (const struct key_node *child = tree->inherited.at[i].node->first_child; child;
		     child = child->sibling) {
			if (i > 0 || !is_private(child->name))
				LIST_ADD(
					arena, &tree->inherited,
					(struct inherited_key){ child, child->statement, i, NULL });
			else
				tree->parts++;
		}
	}
}

/* The member of `block` that is `node` or holds it; else NULL. */
static const struct key_node *member_holding(const struct key_node *block,
                                             const struct key_node *node)
{
	while (node->parent && node->parent != block && node->key_length > block->key_length)
		node = node->parent;
	return node->parent == block ? node : NULL;
}

bool key_tree_inherit(struct key_tree *tree, struct key_node *target, const struct key_node *source,
                      struct origin origin)
{
	/* All is listed before anything is copied, because `target` may be inside `source`. */
	list_members(tree, source);
	const struct key_node *holder = member_holding(target, source);
	LIST_EACH (member, &tree->inherited)
		if (!count_usage(tree, values_in(member->statement), 1, member->node->name.length,
		                 origin))
			return false;
	for (size_t i = 1; i < tree->inherited.count; i++) {
		struct inherited_key *member = &tree->inherited.at[i];
		const struct key_part name = member->node->name;
		member->copy =
			member->parent == 0
				? child_of(tree, target, name)
				: add_child(tree, tree->inherited.at[member->parent].copy, name);
		if (member->copy == holder)
			parse_warn(tree->parse, SEVERITY_DOOMSDAY, origin,
			           "Doomsday can crash here, as an inherited member replaces the "
			           "block that it comes from; rename one");
		/* An inherited member replaces the whole member of its name. */
		member->copy->number = 0;
		member->copy->first_child = NULL;
		member->copy->statement = member->statement;
		member->copy->is_inherited = true;
		if (!count_text(tree, member->copy, origin))
			return false;
	}
	return true;
}

static const char *key_of(struct arena *arena, const struct key_node *node)
{
	char *key = NEW_ARRAY(arena, char, (size_t)node->key_length + 1);
	for (; node->parent; node = node->parent) {
		char *start = key + node->key_length - node->name.length;
		memcpy(start, node->name.text, node->name.length);
		if (start > key)
			start[-1] = '.';
	}
	return key;
}

/* The node after this one, depth first; NULL after the last. */
static const struct key_node *next_node(const struct key_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}

void key_tree_flatten(struct key_tree *tree, struct info *info)
{
	struct arena *arena = tree->parse->arena;
	size_t count = 0;
	for (const struct key_node *node = tree->root; node; node = next_node(node))
		count += node->statement != NULL;
	struct info_value *values = NEW_ARRAY(arena, struct info_value, count), *value = values;
	for (const struct key_node *node = tree->root; node; node = next_node(node)) {
		if (!node->statement)
			continue;
		*value = node->statement->value;
		value->key = key_of(arena, node);
		value->flags |= node->flags;
		value++;
	}
	info_set_values(info, values, count);
}
