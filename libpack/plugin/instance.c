#include "libpack/plugin/instance.h"

#include "libpack/common/sized.h"

#include <dlfcn.h>
#include <stdlib.h>

static const char entry_name[] = "pack_plugin_main";

static void plugin_free(pack_plugin *plugin)
{
	/* First, because the binary's own destructors may still call its imports. */
	os_library_close(&plugin->binary.library);
	free((void *)plugin->imports.items);
	free(plugin->title);
	free(plugin->id);
	free(plugin);
}

static bool accept_exports(pack_plugin *plugin, const pack_exports *given, pack_error *error)
{
	pack_exports exports;
	if (given->abi != PACK_PLUGIN_ABI)
		return error_set(error, PACK_ERROR_VERSION, ABI_MISMATCH, given->abi,
		                 PACK_PLUGIN_ABI);
	if (!copy_sized(&exports, sizeof exports, given, offsetof(pack_exports, count)))
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "its export table has the size %zu; make it with PACK_EXPORTS()",
		                 given->size);
	for (size_t i = 0; i < exports.count; i++) {
		const pack_export *item = exports.items ? &exports.items[i] : NULL;
		if (!item || !item->name || !item->signature || !item->function)
			return error_set(error, PACK_ERROR_DAMAGED,
			                 "export %zu of %zu lacks its name, signature or function",
			                 i + 1, exports.count);
	}
	plugin->exports = exports;
	return true;
}

static bool run_entry_point(pack_plugin *plugin, pack_error *error)
{
	const pack_exports *(*entry)(const pack_imports *);
	void *symbol = dlsym(plugin->binary.library.handle, entry_name);
	if (!symbol)
		return error_set(error, PACK_ERROR_DAMAGED, "it has no entry point: define %s()",
		                 entry_name);
	memcpy(&entry, &symbol, sizeof entry);
	const pack_exports *exports = entry(&plugin->imports);
	if (exports)
		return accept_exports(plugin, exports, error);
	if (plugin->import_error.code == PACK_OK)
		return error_set(error, PACK_ERROR_REFUSED, "it declined to run");
	return error_copy(error, &plugin->import_error);
}

static pack_plugin *plugin_create(pack_plugins *host, const char *id, const char *name)
{
	pack_plugin *plugin = calloc(1, sizeof *plugin);
	if (!plugin)
		return NULL;
	struct buffer title = { 0 };
	buffer_printf(&title, "plugin %s of %s", name, id);
	plugin->title = buffer_take(&title);
	plugin->id = strdup(id);
	plugin->host = host;
	plugin->references = 1;
	if (plugin->title && plugin->id && imports_create(plugin))
		return plugin;
	plugin_free(plugin);
	return NULL;
}

pack_plugin *plugin_open(pack_plugins *host, const char *id, struct plugin_block *block,
                         const void *bytes, size_t size, pack_error *error)
{
	pack_plugin *plugin = plugin_create(host, id, block->name);
	if (!plugin) {
		error_memory(error);
		return NULL;
	}
	if (!binary_open(&plugin->binary, id, bytes, size, error) ||
	    !run_entry_point(plugin, error)) {
		block->blocking_type = plugin->blocking_type;
		plugin_retire(plugin);
		return NULL;
	}
	plugin->running = true;
	warn_of_import_error(plugin);
	return plugin;
}

static void release_for_type(void *plugin)
{
	pack_plugin_release(plugin);
}

void plugin_retire(pack_plugin *plugin)
{
	plugin->retired = true;
	while (plugin->registrations) {
		struct registration *registration = plugin->registrations;
		plugin->registrations = registration->next;
		if (pack_type_offset(registration->type, registration->id))
			pack_type_retract(registration->type, registration->id, release_for_type,
			                  pack_plugin_retain(plugin), NULL);
		free(registration);
	}
	plugin->next_retired = plugin->host->retired;
	plugin->host->retired = plugin;
	plugin->references--;
}

void unmap_retired(pack_plugins *host, bool host_is_ending)
{
	for (pack_plugin **link = &host->retired, *plugin; (plugin = *link);) {
		if (plugin->references && !host_is_ending) {
			link = &plugin->next_retired;
			continue;
		}
		*link = plugin->next_retired;
		plugin->host = NULL;
		if (!plugin->references)
			plugin_free(plugin);
	}
}

const pack_type *plugin_busy_type(const pack_plugin *plugin)
{
	for (const struct registration *each = plugin->registrations; each; each = each->next)
		if (pack_type_count(each->type))
			return each->type;
	return NULL;
}

pack_plugin *pack_plugin_retain(pack_plugin *plugin)
{
	if (plugin)
		plugin->references++;
	return plugin;
}

void pack_plugin_release(pack_plugin *plugin)
{
	/* The caller may have been called by this very code, so unmapping waits for an update. */
	if (plugin && !--plugin->references && !plugin->host)
		plugin_free(plugin);
}

const char *pack_plugin_id(const pack_plugin *plugin)
{
	return plugin->id;
}

pack_function *pack_plugin_export(const pack_plugin *plugin, const char *name,
                                  const char *signature, pack_error *error)
{
	const pack_export *other = NULL;
	for (size_t i = 0; i < plugin->exports.count; i++) {
		const pack_export *item = &plugin->exports.items[i];
		if (strcmp(item->name, name) != 0)
			continue;
		if (signatures_match(item->signature, signature))
			return item->function;
		other = item;
	}
	if (other)
		error_format(error, PACK_ERROR_VERSION,
		             "%s exports %s as %s, but the host expects %s", plugin->title, name,
		             other->signature, signature);
	else
		error_format(error, PACK_ERROR_NOT_FOUND, "%s does not export %s", plugin->title,
		             name);
	return NULL;
}
