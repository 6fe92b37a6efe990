/* Classes: exports that a pack declares in its Info, so that its plugin is opened on first use. */
#include "libpack/plugin/host.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_rows(const void *left, const void *right)
{
	const struct class_row *a = left, *b = right;
	const int order = strcmp(a->name, b->name);
	return order ? order : (a->rank < b->rank) - (a->rank > b->rank);
}

/* Counts the classes, and lists them in `rows` unless that is NULL. */
static size_t list_classes(const struct loaded_set *loaded, struct class_row *rows)
{
	size_t count = 0;
	for (size_t i = 0; i < loaded->pack_count; i++) {
		struct manifest *pack = loaded->packs[i];
		for (size_t j = 0; j < pack->block_count; j++) {
			WORDS_EACH (name, &pack->blocks[j].classes) {
				if (rows)
					rows[count] = (struct class_row){ name, count, pack,
						                          &pack->blocks[j] };
				count++;
			}
		}
	}
	return count;
}

bool index_classes(struct loaded_set *loaded)
{
	loaded->classes = calloc(list_classes(loaded, NULL) + 1, sizeof *loaded->classes);
	if (!loaded->classes)
		return false;
	loaded->class_count = list_classes(loaded, loaded->classes);
	qsort(loaded->classes, loaded->class_count, sizeof *loaded->classes, compare_rows);
	return true;
}

static const struct class_row *find_class(const struct loaded_set *loaded, const char *name)
{
	size_t low = 0, high = loaded->class_count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strcmp(loaded->classes[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	/* An onUnload action may ask for a class after a later pack that had it has left. */
	for (; low < loaded->class_count && !strcmp(loaded->classes[low].name, name); low++)
		if (!loaded->classes[low].pack->stopped)
			return &loaded->classes[low];
	return NULL;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* By message, so that a class that fails for a new reason is warned of again. */
static void warn_once(pack_plugins *host, const char *message)
{
	if (tfind(message, &host->warnings_given, compare_texts))
		return;
	char *copy = strdup(message);
	if (copy && !tsearch(copy, &host->warnings_given, compare_texts))
		free(copy);
	host_warn(host, "%s", message);
}

void forget_class_warnings(pack_plugins *host)
{
	/* A node of the tree starts with its key. */
	while (host->warnings_given) {
		char *message = *(char **)host->warnings_given;
		tdelete(message, &host->warnings_given, compare_texts);
		free(message);
	}
}

static pack_function *bind_class(pack_plugins *host, const char *name, const char *signature,
                                 pack_plugin **plugin, pack_error *error)
{
	const struct class_row *row = find_class(&host->loaded, name);
	pack_function *function = NULL;
	if (row) {
		*plugin = block_open(host, row->pack, row->block, error);
		if (!*plugin)
			return NULL;
		function = pack_plugin_export(*plugin, name, signature, error);
	} else {
		error_format(error, PACK_ERROR_NOT_FOUND, "no loaded pack provides the class %s",
		             name);
	}
	if (!function)
		warn_once(host, error->message);
	return function;
}

pack_function *pack_plugins_class(pack_plugins *plugins, const char *name, const char *signature,
                                  pack_plugin **owner, pack_error *error)
{
	pack_error ignored;
	pack_plugin *plugin = NULL;
	plugins->calls_active++;
	pack_function *function =
		bind_class(plugins, name, signature, &plugin, error ? error : &ignored);
	plugins->calls_active--;
	if (owner)
		*owner = function ? pack_plugin_retain(plugin) : NULL;
	return function;
}
