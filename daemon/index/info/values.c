/* Looking at the flat values of an Info, and copying them. */
#include "daemon/index/info/info.h"

#include "daemon/support/map.h"

#include <string.h>

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct info_value *)a)->key, ((const struct info_value *)b)->key);
}

void info_set_values(struct info *info, struct info_value *values, size_t count)
{
	list_sort(values, count, sizeof *values, compare_keys);
	info->values = values;
	info->count = count;
}

/* The first value whose key, cut to `length`, is at least `key`; with `past`, more than it. */
static size_t search(const struct info *info, const char *key, size_t length, bool past)
{
	size_t low = 0, high = info->count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const int order = strncmp(info->values[middle].key, key, length);
		if (order < 0 || (past && order == 0))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct info_value *info_find(const struct info *info, const char *key)
{
	const size_t at = search(info, key, strlen(key) + 1, false);
	return at < info->count && strcmp(info->values[at].key, key) == 0 ? &info->values[at]
	                                                                  : NULL;
}

struct info_run info_under(const struct info *info, const char *prefix)
{
	const size_t length = strlen(prefix), first = search(info, prefix, length, false);
	const size_t count = search(info, prefix, length, true) - first;
	return (struct info_run){ count ? &info->values[first] : NULL, count };
}

size_t info_block_name(const struct info_value *value, const char *type)
{
	if (value->flags & INFO_LIST || strcmp(value->items[0], type) != 0)
		return 0;
	const char *dot = strrchr(value->key, '.');
	return dot && strcmp(dot, ".__type__") == 0 ? (size_t)(dot - value->key) : 0;
}

text_list info_items(const struct info_value *value)
{
	return value ? (text_list){ (const char **)value->items, value->count, value->count }
	             : (text_list){ 0 };
}

struct origin info_item_origin(const struct info_value *value, size_t item)
{
	return (struct origin){ value->origin.file,
		                value->lines ? value->lines[item] : value->origin.line };
}

bool info_check_setting(struct arena *arena, problem_list *problems, const char *key,
                        const struct info_value *value, enum severity if_repeated)
{
	if (value->flags & INFO_SCRIPT) {
		problem_add(arena, problems, SEVERITY_ERROR, value->origin,
		            "'$' expressions are never evaluated; write '%s' out", key);
		return false;
	}
	if (value->flags & INFO_REPEATED)
		problem_add(
			arena, problems, if_repeated, value->origin,
			"'%s' is given more than once%s; merge them into one list, or remove one",
			key,
			if_repeated == SEVERITY_ERROR ? "" : ", and only this last one counts");
	return true;
}

/* The names of files, each copied once however many values come from it. */
struct file_names {
	struct arena *arena, *scratch;
	const char *main;
	text_list copies;
	struct map index;
};

static const char *shared_name(struct file_names *names, const char *file)
{
	if (names->main && strcmp(file, names->main) == 0)
		return names->main;
	uint32_t *slot = map_at(names->scratch, &names->index, file);
	if (*slot == MAP_NONE) {
		*slot = (uint32_t)names->copies.count;
		LIST_ADD(names->scratch, &names->copies, arena_text(names->arena, file));
	}
	return names->copies.at[*slot];
}

static size_t count_items(const struct info *info)
{
	size_t count = 0;
	for (size_t i = 0; i < info->count; i++)
		count += info->values[i].count;
	return count;
}

struct info info_copy(struct arena *arena, struct arena *scratch, const struct info *info)
{
	struct info_value *values = arena_copy(arena, info->values, info->count, sizeof *values);
	const char **items = NEW_ARRAY(arena, const char *, count_items(info));
	struct info copy = { .file = arena_text(arena, info->file),
		             .values = values,
		             .count = info->count };
	struct file_names names = { .arena = arena, .scratch = scratch, .main = copy.file };
	for (struct info_value *value = values; value < values + info->count; value++) {
		value->key = arena_text(arena, value->key);
		for (size_t i = 0; i < value->count; i++)
			items[i] = arena_text(arena, value->items[i]);
		value->items = items;
		items += value->count;
		if (value->lines)
			value->lines =
				arena_copy(arena, value->lines, value->count, sizeof *value->lines);
		value->origin.file = shared_name(&names, value->origin.file);
	}
	LIST_EACH (problem, &info->problems)
		problem_add(arena, &copy.problems, problem->severity, problem->origin, "%s",
		            problem->message);
	return copy;
}

size_t info_size(const struct info *info)
{
	size_t size = info->file ? strlen(info->file) + 1 : 0;
	for (size_t i = 0; i < info->count; i++) {
		const struct info_value *value = &info->values[i];
		size += sizeof *value + strlen(value->key) + 1;
		for (size_t item = 0; item < value->count; item++)
			size += sizeof *value->items + strlen(value->items[item]) + 1;
		if (value->lines)
			size += (value->count + 2) * sizeof *value->lines;
	}
	return size;
}

static bool origin_same(struct origin a, struct origin b)
{
	return a.line == b.line && same_text(a.file, b.file);
}

static bool value_same(const struct info_value *a, const struct info_value *b)
{
	bool same = strcmp(a->key, b->key) == 0 && a->count == b->count && a->flags == b->flags;
	for (uint32_t i = 0; same && i < a->count; i++)
		same = strcmp(a->items[i], b->items[i]) == 0 &&
		       origin_same(info_item_origin(a, i), info_item_origin(b, i));
	return same;
}

bool info_same(const struct info *a, const struct info *b)
{
	bool same = same_text(a->file, b->file) && a->count == b->count &&
	            a->problems.count == b->problems.count;
	for (size_t i = 0; same && i < a->count; i++)
		same = value_same(&a->values[i], &b->values[i]);
	for (size_t i = 0; same && i < a->problems.count; i++)
		same = strcmp(a->problems.at[i].message, b->problems.at[i].message) == 0 &&
		       origin_same(a->problems.at[i].origin, b->problems.at[i].origin);
	return same;
}
