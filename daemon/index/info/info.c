/* From statements to values: blocks, conditions, inheritance and includes. */
#include "daemon/index/info/info.h"

#include "daemon/index/info/key_tree.h"
#include "daemon/index/info/text.h"
#include "daemon/support/map.h"
#include "libpack/common/unicode.h"

const char info_no_such_file[] = "no such file";
const char info_too_large[] = "it is past the limit of 8 MiB, counting any included files";

static const char name_is_taken[] = "Doomsday refuses a key and a block of one name; rename one";

/* A file is read and parsed once, however often it is included. */
struct parsed_file {
	struct statement *first;
	size_t size;
	bool open; /* it is being included now */
};

enum { LARGE_INFO_MEMORY = 16 << 20 };

struct evaluation {
	struct parse_context parse;
	struct key_tree tree;
	const struct info_reader *reader;
	const char *main_file;
	struct info *result;
	LIST(struct parsed_file *) sources;
	struct map source_index; /* by folded path */
	size_t bytes_left;
	unsigned include_depth, script_count, numbered_count;
};

/* The file or block whose statements are being evaluated. */
struct block_scope {
	struct block_scope *outer;
	struct key_node *node, *namespace;
	const char *name; /* as written; "" if it has none */
	unsigned depth;
	const struct statement *inherits; /* a group's, which applies to every block in it */
};

static bool evaluate_statements(struct evaluation *evaluation, struct block_scope *scope,
                                const struct statement *first);

const char *info_path(struct arena *arena, const char *from, const char *path)
{
	if (*path == '/' || *path == '\\')
		return NULL;
	const char *slash = strrchr(from, '/');
	size_t length = slash ? (size_t)(slash - from) : 0;
	char *out = NEW_ARRAY(arena, char, length + strlen(path) + 2);
	memcpy(out, from, length);
	for (size_t step; *path; path += step + (path[step] != '\0')) {
		step = strcspn(path, "/\\");
		if (step == 2 && path[0] == '.' && path[1] == '.') {
			if (length == 0)
				return NULL;
			while (--length > 0 && out[length] != '/')
				continue;
		} else if (step > 1 || (step == 1 && path[0] != '.')) {
			if (length > 0)
				out[length++] = '/';
			memcpy(out + length, path, step);
			length += step;
		}
	}
	out[length] = '\0';
	return out;
}

static bool refuse_file(struct evaluation *evaluation, const char *path, struct origin included_at,
                        const char *why)
{
	if (!included_at.line)
		return parse_fail(&evaluation->parse, included_at, "cannot be read: %s", why);
	return parse_fail(&evaluation->parse, included_at, "cannot include '%s': %s", path, why);
}

static bool read_source(struct evaluation *evaluation, const char *path, struct origin included_at,
                        struct parsed_file *source)
{
	const struct info_reader *reader = evaluation->reader;
	struct buffer *bytes = arena_buffer(evaluation->parse.arena);
	const char *why = reader->read(reader->context, path, evaluation->bytes_left, bytes);
	const char *data = buffer_text(bytes);
	if (why || bytes->length > evaluation->bytes_left)
		return refuse_file(evaluation, path, included_at, why ? why : info_too_large);
	source->size = bytes->length;
	const bool parsed =
		syntax_parse(&evaluation->parse, path, data, bytes->length, &source->first);
	buffer_free(bytes);
	return parsed;
}

static uint32_t *source_slot(struct evaluation *evaluation, const char *path)
{
	struct arena *arena = evaluation->parse.arena;
	struct buffer *folded = arena_buffer(arena);
	fold_add(folded, path, strlen(path));
	const char *key = arena_text(arena, buffer_text(folded));
	buffer_free(folded);
	return map_at(arena, &evaluation->source_index, key);
}

static struct parsed_file *find_source(struct evaluation *evaluation, const char *path,
                                       struct origin included_at)
{
	struct arena *arena = evaluation->parse.arena;
	if (evaluation->sources.count == 1)
		*source_slot(evaluation, evaluation->main_file) = 0;
	/* Most Infos include nothing, and never need the index. */
	uint32_t *slot = evaluation->sources.count ? source_slot(evaluation, path) : NULL;
	if (slot && *slot != MAP_NONE)
		return evaluation->sources.at[*slot];
	if (slot)
		*slot = (uint32_t)evaluation->sources.count;
	struct parsed_file *source = NEW(arena, struct parsed_file);
	LIST_ADD(arena, &evaluation->sources, source);
	return read_source(evaluation, path, included_at, source) ? source : NULL;
}

static bool is_text(const struct statement *statement, const char *text)
{
	return statement->value.count == 1 &&
	       ascii_same(statement->value.items[0], text, strlen(text) + 1);
}

/* As in Doomsday, 'condition' and 'inherits' work in any letter case. */
static bool has_keyword(const struct statement *statement, const char *keyword)
{
	return !statement->is_block && ascii_lower(statement->value.key[0]) == keyword[0] &&
	       ascii_same(statement->value.key, keyword, strlen(keyword) + 1);
}

static bool has_key(const struct statement *statement, const char *key)
{
	return !statement->is_block && statement->value.key[0] == key[0] &&
	       strcmp(statement->value.key, key) == 0;
}

/* What other languages write for True and False. To Doomsday they are unknown variables. */
static bool is_foreign_boolean(const struct statement *condition)
{
	static const char *const words[] = { "true", "false", "yes", "no", "on", "off" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (is_text(condition, words[i]))
			return strcmp(condition->value.items[0], "True") != 0 &&
			       strcmp(condition->value.items[0], "False") != 0;
	return false;
}

static bool is_switched_off(struct evaluation *evaluation, const struct statement *first)
{
	const struct statement *condition = NULL;
	for (; first; first = first->next)
		if (has_keyword(first, "condition"))
			condition = first;
	if (condition && is_foreign_boolean(condition))
		parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, condition->value.origin,
		           "Doomsday takes this word for an unknown variable, and drops the block; "
		           "write True or False, with a capital");
	return condition && is_text(condition, "False");
}

static bool evaluate_file(struct evaluation *evaluation, struct block_scope *scope,
                          const char *path, struct origin included_at)
{
	struct parsed_file *source = find_source(evaluation, path, included_at);
	if (!source)
		return false;
	if (source->open)
		return refuse_file(evaluation, path, included_at,
		                   "it would include itself, without end; remove this '@include'");
	if (source->size > evaluation->bytes_left)
		return refuse_file(evaluation, path, included_at, info_too_large);
	evaluation->bytes_left -= source->size;
	source->open = true;
	const bool ok = is_switched_off(evaluation, source->first) ||
	                evaluate_statements(evaluation, scope, source->first);
	source->open = false;
	return ok;
}

static bool evaluate_includes(struct evaluation *evaluation, struct block_scope *scope,
                              const struct info_value *list)
{
	bool ok = true;
	if (scope->outer || !(list->flags & INFO_LIST))
		parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, list->origin,
		           "Doomsday ignores an '@include' unless it is a list outside any block");
	evaluation->include_depth++;
	for (size_t i = 0; ok && i < list->count; i++) {
		const struct origin origin = info_item_origin(list, i);
		const char *item = list->items[i];
		const char *path = info_path(evaluation->parse.arena, origin.file, item);
		if (strchr(item, '\\'))
			parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, origin,
			           "Doomsday does not take a backslash between folders; write '/'");
		if (!path || !*path)
			ok = refuse_file(evaluation, item, origin,
			                 path ? "it names no file"
			                      : "it is outside the pack; copy the file in");
		else if (evaluation->include_depth > INFO_INCLUDE_LIMIT)
			ok = refuse_file(evaluation, item, origin,
			                 "includes are nested past the limit of 16 levels");
		else
			ok = key_tree_count_bytes(&evaluation->tree, strlen(path), origin) &&
			     evaluate_file(evaluation, scope, path, origin);
	}
	evaluation->include_depth--;
	return ok;
}

/* `names` has a name as written and in lower case. Doomsday tries both in the namespace and at the
 * top level, and then the first in `around`, the block that holds the one that inherits. */
static struct key_node *find_parent_as_doomsday(struct key_tree *tree,
                                                const struct block_scope *around,
                                                const char *const names[static 2])
{
	struct key_node *found = NULL;
	for (size_t i = 0; !found && i < 2; i++) {
		found = key_tree_find_block(tree, around->namespace, names[i]);
		if (!found)
			found = key_tree_find_block(tree, tree->root, names[i]);
	}
	return found ? found : key_tree_find_block(tree, around->node, names[0]);
}

/* NULL after an error. */
static struct key_node *find_parent(struct evaluation *evaluation, const struct block_scope *target,
                                    const char *name, struct origin origin)
{
	struct key_tree *tree = &evaluation->tree;
	const struct block_scope *around = target->outer;
	if (!key_tree_count_bytes(tree, (strlen(name) + 1) * (around->depth + 1), origin))
		return NULL;
	const char *const names[] = { name, lower_case(evaluation->parse.arena, name) };
	struct key_node *found = find_parent_as_doomsday(tree, around, names);
	if (!found && strcmp(name, target->name) == 0)
		found = target->node;
	if (found)
		return found;
	for (size_t i = 0; !found && i < 2; i++)
		for (const struct block_scope *scope = around; !found && scope;
		     scope = scope->outer)
			found = key_tree_find_block(tree, scope->node, names[i]);
	if (found)
		parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, origin,
		           "Doomsday does not look this far out for a block to inherit from; write "
		           "its full dotted name");
	else
		parse_error(
			&evaluation->parse, origin,
			"there is no block '%s' to inherit from; it has to be defined further up",
			name);
	return found;
}

/* Applies the statement `inherits`, which may be NULL, to the block of `target`. */
static bool inherit(struct evaluation *evaluation, const struct statement *inherits,
                    const struct block_scope *target, struct origin origin)
{
	for (size_t i = 0; inherits && i < inherits->value.count; i++) {
		const struct key_node *parent =
			find_parent(evaluation, target, inherits->value.items[i],
		                    info_item_origin(&inherits->value, i));
		if (parent && key_tree_has_value(parent))
			parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, origin, name_is_taken);
		if (!parent || !key_tree_inherit(&evaluation->tree, target->node, parent, origin))
			return false;
	}
	return true;
}

/* The outermost group comes first, so that nearer ones override it. */
static bool inherit_from_groups(struct evaluation *evaluation, const struct block_scope *group,
                                const struct block_scope *target, struct origin origin)
{
	return !group || (inherit_from_groups(evaluation, group->outer, target, origin) &&
	                  inherit(evaluation, group->inherits, target, origin));
}

/* A group hands 'inherits' on to the blocks in it. If it has a name and that is an attribute, it
 * also inherits itself. */
static bool inherit_all(struct evaluation *evaluation, struct block_scope *scope,
                        const struct statement *block)
{
	const struct statement *inherits = NULL;
	for (const struct statement *inner = block->body; inner; inner = inner->next)
		if (has_keyword(inner, "inherits"))
			inherits = inner;
	if (is_text(block, "group"))
		scope->inherits = inherits;
	if (inherits && !inherits->is_attribute &&
	    (!scope->inherits || inherits->value.flags & INFO_LIST))
		parse_warn(
			&evaluation->parse, SEVERITY_DOOMSDAY, inherits->value.origin,
			"Doomsday ignores this 'inherits'; write it before the '{', with one name");
	if (inherits && scope->inherits && (!inherits->is_attribute || !*block->value.key))
		inherits = NULL;
	const struct origin origin = block->value.origin;
	return (!*block->value.key ||
	        inherit_from_groups(evaluation, scope->outer, scope, origin)) &&
	       inherit(evaluation, inherits, scope, origin);
}

/* Doomsday runs a script at once unless it has attributes, which it keeps in the block around. */
static void check_script(struct evaluation *evaluation, const struct block_scope *outer,
                         const struct statement *block)
{
	for (const struct statement *inner = block->body; inner; inner = inner->next)
		if (inner->is_attribute && !has_key(inner, "condition") &&
		    outer->node == (outer->namespace ? outer->namespace : evaluation->tree.root))
			parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, block->value.origin,
			           "Doomsday refuses a script with attributes outside a named "
			           "block; move it into one");
}

static void check_block_name(struct evaluation *evaluation, const struct block_scope *scope,
                             struct origin origin)
{
	const bool is_top = scope->outer->node == evaluation->tree.root;
	if (key_tree_has_value(scope->node))
		parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, origin, name_is_taken);
	if (ascii_same(scope->name, "condition", sizeof "condition") ||
	    (is_top && (strcmp(scope->name, "path") == 0 || strcmp(scope->name, "ID") == 0)))
		parse_warn(&evaluation->parse, SEVERITY_DOOMSDAY, origin,
		           "Doomsday refuses a block named 'condition', 'path' or 'ID' here; "
		           "rename it");
}

static bool evaluate_block(struct evaluation *evaluation, struct block_scope *outer,
                           const struct statement *block)
{
	const struct origin origin = block->value.origin;
	const bool is_namespace = is_text(block, "namespace"), is_script = is_text(block, "script");
	struct block_scope scope = {
		outer, outer->node, outer->namespace, block->value.key, outer->depth + 1, NULL
	};
	if (scope.depth > INFO_BLOCK_LIMIT)
		return parse_too_deep(&evaluation->parse, origin);
	if (is_script)
		check_script(evaluation, outer, block);
	const char *name = is_script ? arena_printf(evaluation->parse.arena, "__script%06u__",
	                                            evaluation->script_count++)
	                             : block->value.key;
	const char *numbered = evaluation->reader->numbered_type;
	if (numbered && same_text(block->value.items[0], numbered))
		name = arena_printf(evaluation->parse.arena, "#%06u.%s",
		                    evaluation->numbered_count++, name);
	if (*name)
		scope.node = key_tree_make(&evaluation->tree, outer->node, name, origin);
	if (!scope.node)
		return false;
	if (*name && !is_namespace)
		check_block_name(evaluation, &scope, origin);
	/* The type comes last: until then, a new block is not found under its own name. */
	if (!inherit_all(evaluation, &scope, block) ||
	    (*name && !is_namespace &&
	     !key_tree_set(&evaluation->tree, scope.node, "__type__", block)))
		return false;
	if (is_namespace)
		scope.namespace = scope.node;
	return evaluate_statements(evaluation, &scope, block->body);
}

static bool evaluate_condition(struct evaluation *evaluation, struct block_scope *scope,
                               const struct statement *condition)
{
	/* In any other letter case it is an ordinary key as well. */
	if (is_text(condition, "True") || is_text(condition, "False"))
		return has_key(condition, "condition") ||
		       key_tree_set(&evaluation->tree, scope->node, condition->value.key,
		                    condition);
	struct statement *kept = arena_copy(evaluation->parse.arena, condition, 1, sizeof *kept);
	kept->value.flags |= INFO_SCRIPT;
	return key_tree_set(&evaluation->tree, scope->node, "condition", kept);
}

static bool evaluate_statement(struct evaluation *evaluation, struct block_scope *scope,
                               const struct statement *statement)
{
	if (statement->is_block)
		return is_switched_off(evaluation, statement->body) ||
		       evaluate_block(evaluation, scope, statement);
	if (has_keyword(statement, "condition"))
		return evaluate_condition(evaluation, scope, statement);
	if (has_key(statement, "@include"))
		return evaluate_includes(evaluation, scope, &statement->value);
	return has_key(statement, "inherits") ||
	       key_tree_set(&evaluation->tree, scope->node, statement->value.key, statement);
}

static bool evaluate_statements(struct evaluation *evaluation, struct block_scope *scope,
                                const struct statement *first)
{
	for (; first; first = first->next)
		if (!evaluate_statement(evaluation, scope, first))
			return false;
	return true;
}

static void evaluate_main_file(void *context)
{
	struct evaluation *evaluation = context;
	key_tree_start(&evaluation->tree, &evaluation->parse);
	evaluation->tree.flags_all_repeats = evaluation->reader->numbered_type != NULL;
	struct block_scope top = { .node = evaluation->tree.root };
	const char *file = evaluation->main_file;
	if (evaluate_file(evaluation, &top, file, (struct origin){ file, 0 }))
		key_tree_flatten(&evaluation->tree, evaluation->result);
}

void info_read(struct arena *arena, const struct info_reader *reader, const char *file,
               struct info *info)
{
	*info = (struct info){ .file = arena_text(arena, file), .problems = info->problems };
	const struct info before = *info;
	const struct arena mark = *arena;
	struct evaluation evaluation = { .parse = { .arena = arena, .problems = &info->problems },
		                         .reader = reader,
		                         .main_file = info->file,
		                         .result = info,
		                         .bytes_left = INFO_BYTE_LIMIT };
	if (attempt(evaluate_main_file, &evaluation))
		return;
	/* If this Info took much memory, it alone fails, so that the scan of the others goes on. */
	const size_t used = arena->size - mark.size;
	arena_rewind(arena, &mark);
	*info = before;
	if (used < LARGE_INFO_MEMORY)
		out_of_memory();
	info->lacked_memory = true;
	problem_add(arena, &info->problems, SEVERITY_ERROR, (struct origin){ info->file, 0 },
	            "packd ran out of memory on the way to the limit of 1,000,000 values; make the "
	            "Info, and what 'inherits' and '@include' repeat, smaller");
}
