/* Patches as packd.conf has them. A mistake is an error, since a patch that is half taken would
 * load what its author did not mean. */
#include "daemon/index/pack/patch.h"

#include "daemon/index/info/spelling.h"

#include <string.h>

#define EXAMPLE "patch \"org.example.sky<=1.4\" { drop <org.example.base> }"

struct patch_reader {
	struct arena *arena;
	const char *folder;
	problem_list *problems;
};

#define ADD_PROBLEM(reader, ...) problem_add((reader)->arena, (reader)->problems, __VA_ARGS__)

enum item_form { ANY_SPEC, ONE_NAME, NAME_AND_VERSION };

static const char *form_fault(struct arena *arena, const struct spec *spec, enum item_form form)
{
	const struct term *term = spec->terms;
	const char *stray = spec_stray_version(arena, spec);
	if (stray || form == ANY_SPEC)
		return stray;
	if (spec->count > 1)
		return "it is more than one name; put ',' between names";
	if (form == ONE_NAME && term->bound_count)
		return arena_printf(arena, "it has a version; write just %s", term->word.text);
	if (term->bound_count > 1 || (term->bound_count && term->bounds->allowed != RELATION_EQUAL))
		return arena_printf(arena,
		                    "it is a range; give the game's own version, as in %s_1.2",
		                    term->word.text);
	return NULL;
}

static bool read_item(const struct patch_reader *reader, const char *key, const char *text,
                      enum item_form form, struct patch_item *item)
{
	struct arena *arena = reader->arena;
	const char *fault = spec_parse(arena, text, &item->spec);
	fault = fault ? fault : form_fault(arena, &item->spec, form);
	if (fault)
		ADD_PROBLEM(reader, SEVERITY_ERROR, item->origin, "%s '%s' cannot be read: %s", key,
		            text, fault);
	item->origin.file = arena_path(arena, reader->folder, item->origin.file);
	return !fault;
}

static void read_items(const struct patch_reader *reader, const char *key,
                       const struct info_value *value, enum item_form form, patch_item_list *items)
{
	if (!info_check_setting(reader->arena, reader->problems, key, value, SEVERITY_ERROR))
		return;
	for (size_t i = 0; i < value->count; i++) {
		const text_list texts = specs_split(reader->arena, value->items[i]);
		LIST_EACH (text, &texts) {
			const struct origin origin = info_item_origin(value, i);
			struct patch_item item = { .origin = origin };
			if (!read_item(reader, key, *text, form, &item))
				continue;
			const char *warning =
				spec_unmarked_choice(&item.spec, value->flags & INFO_LIST);
			if (warning)
				ADD_PROBLEM(reader, SEVERITY_WARNING, origin, "%s '%s': %s", key,
				            *text, warning);
			LIST_ADD(reader->arena, items, item);
		}
	}
}

static void read_key(const struct patch_reader *reader, const char *key,
                     const struct info_value *value, struct patch *patch)
{
	const char *meant = looks_like(key, "drop")    ? "drop"
	                    : looks_like(key, "alias") ? "alias"
	                                               : NULL;
	for (enum rule_kind kind = RULE_REQUIRES; kind <= RULE_LOAD_BEFORE; kind++) {
		if (strcmp(key, rule_key(kind)) == 0) {
			read_items(reader, key, value, ANY_SPEC, &patch->rules[kind]);
			return;
		}
		meant = looks_like(key, rule_key(kind)) ? rule_key(kind) : meant;
	}
	if (same_text(key, meant))
		read_items(reader, key, value, ONE_NAME,
		           strcmp(key, "drop") == 0 ? &patch->drops : &patch->aliases);
	else if (meant)
		ADD_PROBLEM(reader, SEVERITY_ERROR, value->origin,
		            "a patch has no key '%s'; did you mean '%s'?", key, meant);
	else
		ADD_PROBLEM(
			reader, SEVERITY_ERROR, value->origin,
			"a patch has no key '%s'; its keys are drop, requires, recommends, extras, "
			"conflicts, loadAfter, loadBefore and alias",
			key);
}

bool is_patch_value(const struct info_value *value)
{
	return *value->key == '#' || strcmp(value->key, "provided") == 0 ||
	       strcmp(value->key, PATCH_TYPE) == 0;
}

/* `type` is the block's "#NUMBER.SPEC.__type__". */
static void read_block(const struct patch_reader *reader, const struct info *info,
                       const struct info_value *type, struct patches *patches)
{
	struct arena *arena = reader->arena;
	const char *prefix = arena_slice(arena, type->key, strlen(type->key) - strlen("__type__"));
	const char *name = strchr(prefix, '.') + 1;
	if (*prefix != '#') {
		ADD_PROBLEM(reader, SEVERITY_ERROR, type->origin,
		            "a patch has no effect inside a block; move it to the top level");
		return;
	}
	struct patch patch = { .target.origin = type->origin };
	if (!read_item(reader, PATCH_TYPE, arena_slice(arena, name, strlen(name) - 1), ANY_SPEC,
	               &patch.target))
		return;
	const struct info_run values = info_under(info, prefix);
	if (values.count == 1)
		ADD_PROBLEM(reader, SEVERITY_WARNING, type->origin,
		            "this patch is empty; give it a rule, or drop <NAME>");
	for (size_t i = 0; i < values.count; i++)
		if (&values.at[i] != type)
			read_key(reader, values.at[i].key + strlen(prefix), &values.at[i], &patch);
	LIST_ADD(arena, &patches->blocks, patch);
}

struct patches patches_read(struct arena *arena, const struct info *info, const char *path,
                            problem_list *problems)
{
	/* The last '/' stays, so that origins are absolute for "/packd.conf" too. */
	const char *folder = arena_slice(arena, path, (size_t)(path_name(path) - path));
	const struct patch_reader reader = { arena, folder, problems };
	struct patches patches = { 0 };
	for (size_t i = 0; i < info->count; i++) {
		const struct info_value *value = &info->values[i];
		if (strcmp(value->key, "provided") == 0)
			read_items(&reader, value->key, value, NAME_AND_VERSION, &patches.provided);
		else if (strcmp(value->key, PATCH_TYPE) == 0 ||
		         (strcmp(value->key, PATCH_TYPE ".__type__") == 0 &&
		          info_block_name(value, "group")))
			ADD_PROBLEM(&reader, SEVERITY_ERROR, value->origin,
			            "a patch is a block that names its pack, as in " EXAMPLE);
		else if (info_block_name(value, PATCH_TYPE))
			read_block(&reader, info, value, &patches);
	}
	return patches;
}

static struct patch_item copy_item(struct arena *arena, const struct patch_item *item)
{
	struct patch_item copy = { .origin = { arena_text(arena, item->origin.file),
		                               item->origin.line } };
	spec_parse(arena, item->spec.text, &copy.spec);
	return copy;
}

static patch_item_list copy_items(struct arena *arena, const patch_item_list *items)
{
	patch_item_list copies = { 0 };
	LIST_EACH (item, items)
		LIST_ADD(arena, &copies, copy_item(arena, item));
	return copies;
}

struct patches patches_copy(struct arena *arena, const struct patches *patches)
{
	struct patches copies = { .provided = copy_items(arena, &patches->provided) };
	LIST_EACH (patch, &patches->blocks) {
		struct patch copy = { .target = copy_item(arena, &patch->target),
			              .drops = copy_items(arena, &patch->drops),
			              .aliases = copy_items(arena, &patch->aliases) };
		for (size_t kind = 0; kind < COUNT_OF(copy.rules); kind++)
			copy.rules[kind] = copy_items(arena, &patch->rules[kind]);
		LIST_ADD(arena, &copies.blocks, copy);
	}
	return copies;
}
