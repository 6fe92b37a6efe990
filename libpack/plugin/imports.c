/* The table that a plugin is given: the host's functions, and those that libpack adds. */
#include "libpack/plugin/instance.h"

#include <stdlib.h>
#include <string.h>

bool signatures_match(const char *a, const char *b)
{
	static const char space[] = " \t\r\n";
	for (;; a++, b++) {
		a += strspn(a, space);
		b += strspn(b, space);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

void warn_of_import_error(pack_plugin *plugin)
{
	if (!plugin->import_error_is_serious || !plugin->running || plugin->warned || !plugin->host)
		return;
	plugin->warned = true;
	host_warn(plugin->host, "%s: %s", plugin->title, plugin->import_error.message);
}

/* What is merely missing may be optional, so it is reported only if the plugin declines to run. */
static void note_error(pack_plugin *plugin, const pack_error *error, bool is_serious)
{
	if (!is_serious && plugin->import_error_is_serious)
		return;
	plugin->import_error = *error;
	plugin->import_error_is_serious = is_serious;
	warn_of_import_error(plugin);
}

static const pack_import *find_import(const pack_imports *imports, const char *name,
                                      const char *signature, pack_error *error)
{
	const pack_import *other = NULL;
	for (const pack_import *item = imports->items; item < imports->items + imports->count;
	     item++) {
		if (strcmp(item->name, name) != 0)
			continue;
		if (signatures_match(item->signature, signature))
			return item;
		other = item;
	}
	if (other)
		error_format(error, PACK_ERROR_VERSION, "it imports %s as %s, but the host has %s",
		             name, signature, other->signature);
	else
		error_format(error, PACK_ERROR_NOT_FOUND,
		             "it needs the import %s, which this host lacks", name);
	return NULL;
}

static const pack_import *bind_import(const pack_imports *imports, uint32_t abi, const char *name,
                                      const char *signature)
{
	pack_plugin *plugin = (pack_plugin *)imports;
	pack_error error;
	const pack_import *found = NULL;
	if (abi == PACK_PLUGIN_ABI)
		found = find_import(imports, name, signature, &error);
	else
		error_format(&error, PACK_ERROR_VERSION, ABI_MISMATCH, abi, PACK_PLUGIN_ABI);
	if (!found)
		note_error(plugin, &error, error.code != PACK_ERROR_NOT_FOUND);
	return found;
}

static pack_type *find_type(const pack_plugin *plugin, const char *id, pack_error *error)
{
	if (plugin->retired) {
		error_format(error, PACK_ERROR_REFUSED,
		             "it registers an extension after its unload");
		return NULL;
	}
	for (pack_type *const *type = plugin->host->options.types; type && *type; type++)
		if (!strcmp(pack_type_id(*type), id))
			return *type;
	error_format(error, PACK_ERROR_NOT_FOUND, "it extends the type %s, which this host lacks",
	             id);
	return NULL;
}

static size_t extend(pack_plugin *plugin, pack_type *type, const pack_extension *extension,
                     pack_error *error)
{
	const size_t offset = pack_type_extend(type, extension, error);
	if (!offset) {
		if (error->code == PACK_ERROR_REFUSED && pack_type_count(type))
			plugin->blocking_type = type;
		return 0;
	}
	const size_t id_size = strlen(extension->id) + 1;
	struct registration *registration =
		checked_calloc(1, sizeof *registration + id_size, error);
	if (!registration) {
		pack_type_retract(type, extension->id, NULL, NULL, NULL);
		return 0;
	}
	registration->next = plugin->registrations;
	registration->type = type;
	memcpy(registration->id, extension->id, id_size);
	plugin->registrations = registration;
	return offset;
}

static size_t import_extend(void *context, const char *type_id, const pack_extension *extension)
{
	pack_error error;
	pack_type *type = find_type(context, type_id, &error);
	const size_t offset = type ? extend(context, type, extension, &error) : 0;
	if (!offset)
		note_error(context, &error, error.code != PACK_ERROR_NOT_FOUND);
	return offset;
}

/* A stream on another plugin's extension would still be called after this plugin is unmapped. */
static bool check_owns(const pack_plugin *plugin, const pack_type *type, const char *id,
                       pack_error *error)
{
	for (const struct registration *each = plugin->registrations; each; each = each->next)
		if (each->type == type && !strcmp(each->id, id))
			return true;
	return error_set(error, PACK_ERROR_USAGE,
	                 "it registers a stream for %s without having added that extension", id);
}

static bool import_stream(void *context, const char *type_id, const char *id,
                          const pack_extension_stream *stream)
{
	pack_plugin *plugin = context;
	pack_error error;
	pack_type *type = find_type(plugin, type_id, &error);
	if (type && check_owns(plugin, type, id, &error) &&
	    pack_type_stream(type, id, stream, &error))
		return true;
	/* Keep an earlier error from registering the extension: it is the real cause. */
	if (!plugin->import_error_is_serious)
		note_error(plugin, &error, type != NULL);
	return false;
}

static void *import_read(void *context, const char *path, size_t *size)
{
	pack_plugin *plugin = context;
	pack_error error;
	if (!plugin->host)
		return NULL;
	void *bytes = host_read(plugin->host, locate_in_pack, plugin->id, path, size, &error);
	if (!bytes) {
		error_format(&error, error.code, "it cannot read %s: %s", path, error.message);
		note_error(plugin, &error, false);
	}
	return bytes;
}

const pack_import *host_import(const pack_plugins *host, const char *name)
{
	for (const pack_import *item = host->options.imports; item && item->name; item++)
		if (!strcmp(item->name, name))
			return item;
	return NULL;
}

bool imports_create(pack_plugin *plugin)
{
	const pack_import own[] = {
		{ "pack_extend", PACK_EXTEND_SIGNATURE, (pack_function *)import_extend, plugin },
		{ "pack_stream", PACK_STREAM_SIGNATURE, (pack_function *)import_stream, plugin },
		{ "pack_read", PACK_READ_SIGNATURE, (pack_function *)import_read, plugin },
	};
	const pack_import *given = plugin->host->options.imports;
	size_t count = 0;
	while (given && given[count].name)
		count++;
	pack_import *items = malloc(sizeof own + count * sizeof *items);
	if (!items)
		return false;
	memcpy(items, own, sizeof own);
	if (count)
		memcpy(items + COUNT_OF(own), given, count * sizeof *items);
	plugin->imports = (pack_imports){ sizeof(pack_imports), PACK_PLUGIN_ABI, bind_import,
		                          COUNT_OF(own) + count, items };
	return true;
}
