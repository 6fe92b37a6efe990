/* What happens when a pack is loaded or unloaded: its plugins, its script and its actions. */
#include "libpack/plugin/instance.h"

#include <string.h>

static pack_plugin *read_and_open(pack_plugins *host, const char *id, struct plugin_block *block)
{
	pack_error *failure = &block->failure;
	if (!*block->path) {
		error_format(failure, PACK_ERROR_USAGE,
		             "plugin %s of %s has no `path` to its binary", block->name, id);
		return NULL;
	}
	size_t size;
	void *bytes = host_read(host, pack_meta_file, id, block->path_key, &size, failure);
	pack_plugin *plugin = bytes ? plugin_open(host, id, block, bytes, size, failure) : NULL;
	pack_free(bytes);
	if (!plugin)
		error_format(failure, failure->code, "cannot open plugin %s of %s (%s): %s%s",
		             block->name, id, block->path, failure->message,
		             block->blocking_type && !block->preload ? "; it needs `preload: True`"
		                                                     : "");
	return plugin;
}

pack_plugin *block_open(pack_plugins *host, const struct manifest *pack, struct plugin_block *block,
                        pack_error *error)
{
	if (block->state == BLOCK_CLOSED) {
		block->state = BLOCK_OPENING;
		block->plugin = read_and_open(host, pack->id, block);
		block->state = block->plugin ? BLOCK_OPEN : BLOCK_BROKEN;
		if (!block->plugin)
			host_warn(host, "%s", block->failure.message);
	}
	if (block->state == BLOCK_OPENING)
		error_format(error, PACK_ERROR_REFUSED,
		             "plugin %s of %s is still in its entry point", block->name, pack->id);
	else if (block->state == BLOCK_BROKEN)
		error_copy(error, &block->failure);
	return block->plugin;
}

/* Tells, without running it, whether a closed plugin could export `name`. It lets a pack use one of
 * its host's actions and still be opened only for a class. */
static bool may_export(const pack_plugins *host, const char *id, const struct plugin_block *block,
                       const char *name)
{
	pack_error error;
	size_t size;
	void *bytes = host_read(host, pack_meta_file, id, block->path_key, &size, &error);
	const bool may = bytes ? memmem(bytes, size, name, strlen(name) + 1) != NULL
	                       : error.code == PACK_ERROR_MEMORY;
	pack_free(bytes);
	return may;
}

enum action_result { ACTION_ABSENT, ACTION_MAYBE_BROKEN, ACTION_HANDLED };

static enum action_result run_own_action(pack_plugins *host, struct manifest *pack, const char *key,
                                         const char *name, bool host_has_it)
{
	enum action_result result = ACTION_ABSENT;
	for (size_t i = 0; i < pack->block_count; i++) {
		struct plugin_block *block = &pack->blocks[i];
		if (block->state == BLOCK_CLOSED && host_has_it &&
		    !may_export(host, pack->id, block, name))
			continue;
		const pack_plugin *plugin = block_open(host, pack, block, NULL);
		if (!plugin) {
			result = ACTION_MAYBE_BROKEN;
			continue;
		}
		pack_error error;
		pack_function *action = pack_plugin_export(plugin, name, PACK_ACTION, &error);
		if (action)
			((void (*)(const char *))action)(pack->id);
		else if (error.code != PACK_ERROR_NOT_FOUND)
			host_warn(host, "%s of %s: %s", key, pack->id, error.message);
		else
			continue;
		return ACTION_HANDLED;
	}
	return result;
}

static void run_action(pack_plugins *host, struct manifest *pack, const char *key, const char *name)
{
	const pack_import *import = host_import(host, name);
	const enum action_result own = run_own_action(host, pack, key, name, import != NULL);
	if (own == ACTION_HANDLED)
		return;
	if (import && signatures_match(import->signature, PACK_ACTION))
		((void (*)(void *, const char *))import->function)(import->context, pack->id);
	else if (import)
		host_warn(host, "%s of %s: the host has %s as %s, but an action is %s", key,
		          pack->id, name, import->signature, PACK_ACTION);
	else if (own == ACTION_ABSENT) /* a broken plugin was warned of already */
		host_warn(host, "%s of %s: neither the pack nor the host has the action %s", key,
		          pack->id, name);
}

static void give_script_to_host(const pack_plugins *host, struct manifest *pack)
{
	if (!host->options.load_script)
		return;
	const pack_entry *script = locate_in_pack(host->view, pack->id, "__init__.ds");
	if (!script)
		script = locate_in_pack(host->view, pack->id, "__init__.de");
	pack->scripted = script != NULL;
	if (script)
		host->options.load_script(host->options.context, host->view, script);
}

void start_packs(pack_plugins *host)
{
	const struct loaded_set *loaded = &host->loaded;
	/* All plugins first: an action may make an object, and then no type could be extended. */
	for (size_t i = 0; i < loaded->pack_count; i++) {
		struct manifest *pack = loaded->packs[i];
		for (size_t j = 0; j < pack->block_count; j++)
			if (pack->blocks[j].preload)
				block_open(host, pack, &pack->blocks[j], NULL);
	}
	for (size_t i = 0; i < loaded->pack_count; i++) {
		struct manifest *pack = loaded->packs[i];
		if (pack->started)
			continue;
		pack->started = true;
		give_script_to_host(host, pack);
		WORDS_EACH (name, &pack->on_load)
			run_action(host, pack, "onLoad", name);
	}
}

static void stop_pack(pack_plugins *host, struct manifest *pack)
{
	WORDS_EACH (name, &pack->on_unload)
		run_action(host, pack, "onUnload", name);
	if (pack->scripted && host->options.unload_script)
		host->options.unload_script(host->options.context, pack->id);
	pack->stopped = true;
	for (size_t i = pack->block_count; i--;) {
		pack_plugin *plugin = pack->blocks[i].plugin;
		if (!plugin)
			continue;
		pack->blocks[i].plugin = NULL;
		plugin_retire(plugin);
		unmap_retired(host, false);
	}
}

void stop_packs(pack_plugins *host)
{
	for (size_t i = host->loaded.pack_count; i--;)
		if (!host->loaded.packs[i]->stays)
			stop_pack(host, host->loaded.packs[i]);
}
