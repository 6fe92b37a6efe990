#include "daemon/index/info/tree.h"

#include "libpack/common/hash.h"

/* These bound the memory and the work of an Info that stays within the limit on values. */
enum { PART_LIMIT = 3 * INFO_VALUE_LIMIT, TEXT_LIMIT = 128 << 20, FIRST_SLOTS = 32 };

struct part {
	const char *text;
	uint32_t length, hash;
};

struct node {
	struct node *parent, *first_child, *sibling;
	const struct statement *statement; /* its value, or NULL */
	struct part name;
	/* Children are filed in the slots under their parent's identity. That is 0 until one of
	 * them is looked up, which most inherited nodes never are. */
	uint32_t identity, filed_under;
	uint32_t key_length;
	uint32_t flags; /* INFO_HIDDEN and INFO_REPEATED */
};

/* A node as it was when a walk came by. */
struct visit {
	const struct node *node;
	const struct statement *statement;
	size_t parent; /* an earlier visit */
	struct node *copy;
};

void tree_start(struct tree *tree, struct session *session)
{
	*tree = (struct tree){ .session = session,
		               .root = NEW(session->arena, struct node),
		               .slots = NEW_ARRAY(session->arena, struct node *, FIRST_SLOTS),
		               .mask = FIRST_SLOTS - 1 };
}

/* Takes the first part off *path, which becomes NULL after the last. */
static struct part next_part(const char **path)
{
	const char *text = *path, *dot = strchr(text, '.');
	const size_t length = dot ? (size_t)(dot - text) : strlen(text);
	*path = dot ? dot + 1 : NULL;
	return (struct part){ text, (uint32_t)length, hash_bytes(text, length) };
}

static struct node **slot_of(const struct tree *tree, uint32_t filed_under, struct part name)
{
	for (size_t i = (size_t)(hash_mix(name.hash, (uint64_t)filed_under << 32) >> 8);; i++) {
		struct node **slot = &tree->slots[i & tree->mask], *node = *slot;
		if (!node || (node->filed_under == filed_under && node->name.hash == name.hash &&
		              node->name.length == name.length &&
		              memcmp(node->name.text, name.text, name.length) == 0))
			return slot;
	}
}

static void grow_slots(struct tree *tree)
{
	struct node **const old = tree->slots;
	const size_t old_count = tree->mask + 1;
	tree->slots = NEW_ARRAY(tree->session->arena, struct node *, old_count * 2);
	tree->mask = old_count * 2 - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i])
			*slot_of(tree, old[i]->filed_under, old[i]->name) = old[i];
}

static bool is_private(struct part name)
{
	return name.length >= 2 && name.text[0] == '_' && name.text[1] == '_';
}

static bool is_type(struct part name)
{
	return name.length == strlen("__type__") && memcmp(name.text, "__type__", name.length) == 0;
}

static struct node *add_child(struct tree *tree, struct node *parent, struct part name)
{
	struct node *node = NEW(tree->session->arena, struct node);
	*node = (struct node){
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

static struct node *file_node(struct tree *tree, struct node *node)
{
	node->filed_under = node->parent->identity;
	*slot_of(tree, node->filed_under, node->name) = node;
	if (++tree->node_count > tree->mask / 4 * 3)
		grow_slots(tree);
	return node;
}

static struct node *find_child(struct tree *tree, struct node *parent, struct part name)
{
	if (!parent->identity) {
		parent->identity = ++tree->last_identity;
		for (struct node *child = parent->first_child; child; child = child->sibling)
			file_node(tree, child);
	}
	return *slot_of(tree, parent->identity, name);
}

static struct node *child_of(struct tree *tree, struct node *parent, struct part name)
{
	struct node *child = find_child(tree, parent, name);
	return child ? child : file_node(tree, add_child(tree, parent, name));
}

static bool spend(struct tree *tree, size_t values, size_t parts, size_t bytes,
                  struct origin origin)
{
	tree->values += values;
	tree->parts += parts;
	tree->bytes += bytes;
	if (tree->values > INFO_VALUE_LIMIT)
		return session_too_many(tree->session, origin);
	if (tree->parts > PART_LIMIT)
		return session_fail(tree->session, origin,
		                    "the Info's keys are past the limit of 3,000,000 dotted parts, "
		                    "counting what 'inherits' and '@include' repeat");
	return tree->bytes <= TEXT_LIMIT ||
	       session_fail(
		       tree->session, origin,
		       "the Info's full keys and values are past the limit of 128 MiB, counting "
		       "what 'inherits' and '@include' repeat");
}

bool tree_spend_bytes(struct tree *tree, size_t bytes, struct origin origin)
{
	return spend(tree, 0, 0, bytes, origin);
}

static size_t values_in(const struct statement *statement)
{
	return !statement ? 0 : statement->value.count ? statement->value.count : 1;
}

static bool spend_on_text(struct tree *tree, const struct node *node, struct origin origin)
{
	return !node->statement ||
	       tree_spend_bytes(tree, node->key_length + node->statement->text_size, origin);
}

struct node *tree_make(struct tree *tree, struct node *scope, const char *path,
                       struct origin origin)
{
	while (path) {
		if (!spend(tree, 0, 1, 0, origin))
			return NULL;
		scope = child_of(tree, scope, next_part(&path));
	}
	return scope;
}

struct node *tree_find_block(struct tree *tree, struct node *scope, const char *path)
{
	while (scope && path)
		scope = find_child(tree, scope, next_part(&path));
	return scope && scope->first_child ? scope : NULL;
}

bool tree_set(struct tree *tree, struct node *scope, const char *path,
              const struct statement *statement)
{
	const struct origin origin = statement->value.origin;
	struct node *node = tree_make(tree, scope, path, origin);
	if (!node)
		return false;
	if (node->parent == tree->root && node->statement && node->statement != statement &&
	    node->statement->value.origin.file == origin.file)
		node->flags |= INFO_REPEATED;
	node->statement = statement;
	return spend(tree, values_in(statement), 0, 0, origin) && spend_on_text(tree, node, origin);
}

/* Lists `top` and what it hands down in tree->visits, parents first. */
static void walk(struct tree *tree, const struct node *top)
{
	struct arena *arena = tree->session->arena;
	tree->visits.count = 0;
	LIST_ADD(arena, &tree->visits, (struct visit){ .node = top });
	for (size_t i = 0; i < tree->visits.count; i++) {
		for (const struct node *child = tree->visits.at[i].node->first_child; child;
		     child = child->sibling) {
			if (i > 0 || !is_private(child->name))
				LIST_ADD(arena, &tree->visits,
				         (struct visit){ child, child->statement, i, NULL });
			else
				tree->parts++;
		}
	}
}

bool tree_inherit(struct tree *tree, struct node *target, const struct node *source,
                  struct origin origin)
{
	/* All is listed before anything is copied, because `target` may be inside `source`. */
	walk(tree, source);
	LIST_EACH (visit, &tree->visits)
		if (!spend(tree, values_in(visit->statement), 1, visit->node->name.length, origin))
			return false;
	for (size_t i = 1; i < tree->visits.count; i++) {
		struct visit *visit = &tree->visits.at[i];
		const struct part name = visit->node->name;
		visit->copy = visit->parent == 0
		                      ? child_of(tree, target, name)
		                      : add_child(tree, tree->visits.at[visit->parent].copy, name);
		/* This drops the members that it had. */
		visit->copy->identity = 0;
		visit->copy->first_child = NULL;
		visit->copy->statement = visit->statement;
		if (!spend_on_text(tree, visit->copy, origin))
			return false;
	}
	return true;
}

static const char *key_of(struct arena *arena, const struct node *node)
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
static const struct node *following(const struct node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct info_value *)a)->key, ((const struct info_value *)b)->key);
}

void tree_flatten(struct tree *tree, struct info *info)
{
	struct arena *arena = tree->session->arena;
	size_t count = 0;
	for (const struct node *node = tree->root; node; node = following(node))
		count += node->statement != NULL;
	struct info_value *values = NEW_ARRAY(arena, struct info_value, count), *value = values;
	for (const struct node *node = tree->root; node; node = following(node)) {
		if (!node->statement)
			continue;
		*value = node->statement->value;
		value->key = key_of(arena, node);
		value->flags |= node->flags;
		value++;
	}
	list_sort(values, count, sizeof *values, compare_keys);
	info->values = values;
	info->count = count;
}
