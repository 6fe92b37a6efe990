/* From statements to values: blocks, conditions, inheritance and includes. */
#include "daemon/index/info/info.h"

#include "daemon/index/info/key_tree.h"
#include "daemon/index/info/text.h"
#include "daemon/support/map.h"
#include "libpack/common/unicode.h"

const char info_too_large[] = "it is past the limit of 8 MiB for an Info with its includes";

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
	unsigned include_depth, script_count;
};

/* The file or block whose statements are being evaluated. */
struct block_scope {
	struct block_scope *outer;
	struct key_node *node, *namespace;
	unsigned depth;
	/* What a group's 'inherits' names, for each block in it; looked up at the first. */
	const struct statement *inherits;
	struct key_node **parents;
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
	return map_slot(arena, &evaluation->source_index, key, hash_text(key));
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

/* As in Doomsday, this key works in any letter case. */
static bool is_condition(const struct statement *statement)
{
	return !statement->is_block && ascii_lower(statement->value.key[0]) == 'c' &&
	       ascii_same(statement->value.key, "condition", sizeof "condition");
}

static bool has_key(const struct statement *statement, const char *key)
{
	return !statement->is_block && statement->value.key[0] == key[0] &&
	       strcmp(statement->value.key, key) == 0;
}

static bool is_switched_off(const struct statement *first)
{
	bool off = false;
	for (; first; first = first->next)
		if (is_condition(first))
			off = is_text(first, "False");
	return off;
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
	const bool ok = is_switched_off(source->first) ||
	                evaluate_statements(evaluation, scope, source->first);
	source->open = false;
	return ok;
}

static bool evaluate_includes(struct evaluation *evaluation, struct block_scope *scope,
                              const struct info_value *list)
{
	bool ok = true;
	evaluation->include_depth++;
	for (size_t i = 0; ok && i < list->count; i++) {
		const struct origin origin = info_item_origin(list, i);
		const char *item = list->items[i];
		const char *path = info_path(evaluation->parse.arena, origin.file, item);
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

/* Doomsday tries the namespace, the top level and the block around; we go on outward. */
static struct key_node *find_parent(struct key_tree *tree, const struct block_scope *scope,
                                    const char *name)
{
	struct key_node *found = key_tree_find_block(tree, scope->namespace, name);
	if (!found)
		found = key_tree_find_block(tree, tree->root, name);
	for (; !found && scope; scope = scope->outer)
		found = key_tree_find_block(tree, scope->node, name);
	return found;
}

static bool find_parents(struct evaluation *evaluation, struct block_scope *scope)
{
	struct arena *arena = evaluation->parse.arena;
	const struct info_value *names = &scope->inherits->value;
	scope->parents = NEW_ARRAY(arena, struct key_node *, names->count);
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		struct key_node *parent = find_parent(&evaluation->tree, scope->outer, name);
		if (!parent)
			parent = find_parent(&evaluation->tree, scope->outer,
			                     lower_case(arena, name));
		if (!parent)
			return parse_fail(&evaluation->parse, info_item_origin(names, i),
			                  "there is no block '%s' to inherit from; it has to be "
			                  "defined further up",
			                  name);
		scope->parents[i] = parent;
	}
	return true;
}

static bool inherit(struct evaluation *evaluation, struct block_scope *from,
                    struct key_node *target, struct origin origin)
{
	if (!from->inherits)
		return true;
	if (!from->parents && !find_parents(evaluation, from))
		return false;
	for (size_t i = 0; i < from->inherits->value.count; i++)
		if (!key_tree_inherit(&evaluation->tree, target, from->parents[i], origin))
			return false;
	return true;
}

/* The outermost group comes first, so that nearer ones override it. */
static bool inherit_from_groups(struct evaluation *evaluation, struct block_scope *scope,
                                struct key_node *target, struct origin origin)
{
	return !scope || (inherit_from_groups(evaluation, scope->outer, target, origin) &&
	                  inherit(evaluation, scope, target, origin));
}

static bool evaluate_block(struct evaluation *evaluation, struct block_scope *outer,
                           const struct statement *block)
{
	const struct origin origin = block->value.origin;
	const bool is_namespace = is_text(block, "namespace"), is_script = is_text(block, "script");
	struct block_scope scope = { outer, outer->node, outer->namespace, outer->depth + 1,
		                     NULL,  NULL };
	if (scope.depth > INFO_BLOCK_LIMIT)
		return parse_too_deep(&evaluation->parse, origin);
	for (const struct statement *inner = block->body; inner; inner = inner->next)
		if (has_key(inner, "inherits"))
			scope.inherits = inner;
	const char *name = is_script ? arena_printf(evaluation->parse.arena, "__script%06u__",
	                                            evaluation->script_count++)
	                             : block->value.key;
	if (*name)
		scope.node = key_tree_make(&evaluation->tree, outer->node, name, origin);
	if (!scope.node)
		return false;
	if (is_namespace)
		scope.namespace = scope.node;
	else if (*name &&
	         !(key_tree_set(&evaluation->tree, scope.node, "__type__", block) &&
	           (is_script || inherit_from_groups(evaluation, outer, scope.node, origin))))
		return false;
	if (!is_namespace && !is_text(block, "group")) {
		if (!inherit(evaluation, &scope, scope.node, origin))
			return false;
		scope.inherits = NULL;
	}
	return evaluate_statements(evaluation, &scope, block->body);
}

static bool evaluate_condition(struct evaluation *evaluation, struct block_scope *scope,
                               const struct statement *condition)
{
	if (is_text(condition, "True") || is_text(condition, "False"))
		return true;
	struct statement *kept = arena_copy(evaluation->parse.arena, condition, 1, sizeof *kept);
	kept->value.flags |= INFO_SCRIPT;
	return key_tree_set(&evaluation->tree, scope->node, "condition", kept);
}

static bool evaluate_statement(struct evaluation *evaluation, struct block_scope *scope,
                               const struct statement *statement)
{
	if (statement->is_block)
		return is_switched_off(statement->body) ||
		       evaluate_block(evaluation, scope, statement);
	if (is_condition(statement))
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
	struct evaluation evaluation = { .parse = { arena, &info->problems, 0 },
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
