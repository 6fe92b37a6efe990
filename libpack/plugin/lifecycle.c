/* What happens when a pack arrives or leaves: its plugins, its script and its actions. */
#include "libpack/plugin/instance.h"

#include <string.h>

static pack_plugin *read_and_open(pack_plugins *host, const char *id, struct slot *slot)
{
	pack_error *failure = &slot->failure;
	if (!*slot->path) {
		error_format(failure, PACK_ERROR_USAGE,
		             "plugin %s of %s has no `path` to its binary", slot->name, id);
		return NULL;
	}
	size_t size;
	void *bytes = host_read(host, pack_meta_file, id, slot->path_key, &size, failure);
	pack_plugin *plugin = bytes ? plugin_open(host, id, slot, bytes, size, failure) : NULL;
	pack_free(bytes);
	if (!plugin)
		error_format(failure, failure->code, "cannot open plugin %s of %s (%s): %s%s",
		             slot->name, id, slot->path, failure->message,
		             slot->blocker && !slot->preload ? "; it needs `preload: True`" : "");
	return plugin;
}

pack_plugin *slot_open(pack_plugins *host, const struct manifest *pack, struct slot *slot,
                       pack_error *error)
{
	if (slot->state == SLOT_CLOSED) {
		slot->state = SLOT_OPENING;
		slot->plugin = read_and_open(host, pack->id, slot);
		slot->state = slot->plugin ? SLOT_OPEN : SLOT_BROKEN;
		if (!slot->plugin)
			host_warn(host, "%s", slot->failure.message);
	}
	if (slot->state == SLOT_OPENING)
		error_format(error, PACK_ERROR_REFUSED,
		             "plugin %s of %s is still in its entry point", slot->name, pack->id);
	else if (slot->state == SLOT_BROKEN && error)
		*error = slot->failure;
	return slot->plugin;
}

/* Tells, without running it, whether a closed plugin could export `name`. It lets a pack use one of
 * its host's actions and still be opened only for a class. */
static bool may_export(const pack_plugins *host, const char *id, const struct slot *slot,
                       const char *name)
{
	pack_error error;
	size_t size;
	void *bytes = host_read(host, pack_meta_file, id, slot->path_key, &size, &error);
	const bool may = bytes ? memmem(bytes, size, name, strlen(name) + 1) != NULL
	                       : error.code == PACK_ERROR_MEMORY;
	pack_free(bytes);
	return may;
}

enum search { ACTION_ABSENT, ACTION_MAYBE_BROKEN, ACTION_SETTLED };

static enum search run_own_action(pack_plugins *host, struct manifest *pack, const char *key,
                                  const char *name, bool host_has_it)
{
	enum search result = ACTION_ABSENT;
	for (size_t i = 0; i < pack->slot_count; i++) {
		struct slot *slot = &pack->slots[i];
		if (slot->state == SLOT_CLOSED && host_has_it &&
		    !may_export(host, pack->id, slot, name))
			continue;
		const pack_plugin *plugin = slot_open(host, pack, slot, NULL);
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
		return ACTION_SETTLED;
	}
	return result;
}

static void run_action(pack_plugins *host, struct manifest *pack, const char *key, const char *name)
{
	const pack_import *import = host_import(host, name);
	const enum search own = run_own_action(host, pack, key, name, import != NULL);
	if (own == ACTION_SETTLED)
		return;
	if (import && signatures_match(import->signature, PACK_ACTION))
		((void (*)(void *, const char *))import->function)(import->context, pack->id);
	else if (import)
		host_warn(host, "%s of %s: the host has %s as %s, but an action is %s", key,
		          pack->id, name, import->signature, PACK_ACTION);
	else if (own == ACTION_ABSENT) /* a broken plugin has had its one warning */
		host_warn(host, "%s of %s: neither the pack nor the host has the action %s", key,
		          pack->id, name);
}

static void hand_over_script(const pack_plugins *host, struct manifest *pack)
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
	const struct roster *roster = &host->roster;
	/* All plugins first: an action may make an object, and then no type could be extended. */
	for (size_t i = 0; i < roster->pack_count; i++) {
		struct manifest *pack = roster->packs[i];
		for (size_t j = 0; j < pack->slot_count; j++)
			if (pack->slots[j].preload)
				slot_open(host, pack, &pack->slots[j], NULL);
	}
	for (size_t i = 0; i < roster->pack_count; i++) {
		struct manifest *pack = roster->packs[i];
		if (pack->started)
			continue;
		pack->started = true;
		hand_over_script(host, pack);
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
	for (size_t i = pack->slot_count; i--;) {
		pack_plugin *plugin = pack->slots[i].plugin;
		if (!plugin)
			continue;
		pack->slots[i].plugin = NULL;
		plugin_retire(plugin);
		unmap_retired(host, false);
	}
}

void stop_packs(pack_plugins *host)
{
	for (size_t i = host->roster.pack_count; i--;)
		if (!host->roster.packs[i]->stays)
			stop_pack(host, host->roster.packs[i]);
}
