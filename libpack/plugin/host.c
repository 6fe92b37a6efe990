/* The host's handle: it follows the load order, one update at a time. */
#include "libpack/common/sized.h"
#include "libpack/plugin/instance.h"
#include "libpack/view/create.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { WARNING_SIZE = 2048, READ_ATTEMPTS = 3 };

void host_warn(const pack_plugins *host, const char *format, ...)
{
	if (!host->options.warn)
		return;
	char message[WARNING_SIZE];
	va_list arguments;
	va_start(arguments, format);
	const int length = vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	if (length < 0)
		return;
	/* Names come from packs, and a warning is one line of plain text whatever they hold. */
	for (char *c = message; *c; c++)
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			*c = '?';
	host->options.warn(host->options.context, message);
}

const pack_entry *locate_in_pack(const pack_view *view, const char *id, const char *path)
{
	char whole[PATH_MAX];
	const int length = snprintf(whole, sizeof whole, "/packs/%s/%s", id, path);
	return length > 0 && length < PATH_MAX ? pack_lookup(view, whole) : NULL;
}

static void *read_from(const pack_view *view, const pack_entry *entry, size_t *size,
                       pack_error *error)
{
	if (entry)
		return pack_read(view, entry, size, error);
	error_format(error, PACK_ERROR_NOT_FOUND, "the pack has no such file");
	return NULL;
}

void *host_read(const pack_plugins *host, locate_fn *locate, const char *id, const char *what,
                size_t *size, pack_error *error)
{
	void *bytes = read_from(host->view, locate(host->view, id, what), size, error);
	for (int i = 1;
	     !bytes && host->client && error->code == PACK_ERROR_STALE && i < READ_ATTEMPTS; i++) {
		pack_view *newer = pack_view_acquire(host->client, error);
		if (newer)
			bytes = read_from(newer, locate(newer, id, what), size, error);
		pack_view_release(newer);
	}
	return bytes;
}

static bool check_options(const pack_plugins_options *options, pack_error *error)
{
	for (const pack_import *item = options->imports; item && item->name; item++)
		if (!item->signature || !item->function)
			return error_set(error, PACK_ERROR_USAGE,
			                 "the import %s lacks its signature or function",
			                 item->name);
	return true;
}

pack_plugins *pack_plugins_create(pack_client *client, const pack_plugins_options *options,
                                  pack_error *error)
{
	pack_plugins_options copy = { 0 };
	if (options && !copy_sized(&copy, sizeof copy, options, sizeof options->size)) {
		error_format(error, PACK_ERROR_USAGE, "set `size` to sizeof(pack_plugins_options)");
		return NULL;
	}
	if (!check_options(&copy, error))
		return NULL;
	pack_plugins *host = checked_calloc(1, sizeof *host, error);
	if (host)
		*host = (pack_plugins){ .client = client, .options = copy };
	return host;
}

/* Unloaded packs are stopped first: their actions may need the old view and loaded set. */
static void switch_to(pack_plugins *host, pack_view *view, struct loaded_set next)
{
	stop_packs(host);
	loaded_set_free(&host->loaded);
	pack_view_release(host->view);
	host->loaded = next;
	host->view = view;
	start_packs(host);
}

bool pack_plugins_update_to(pack_plugins *plugins, const pack_view *view, pack_error *error)
{
	if (plugins->calls_active)
		return error_set(error, PACK_ERROR_USAGE,
		                 "plugins cannot be updated from within one of their callbacks");
	if (!view)
		return error_set(error, PACK_ERROR_USAGE, "pack_plugins_update_to() needs a view");
	struct loaded_set next;
	plugins->calls_active++;
	const bool planned = plan_update(plugins, view, &next, error);
	if (planned)
		switch_to(plugins, view_retain((pack_view *)view), next);
	unmap_retired(plugins, false);
	plugins->calls_active--;
	return planned;
}

bool pack_plugins_update(pack_plugins *plugins, pack_error *error)
{
	if (!plugins->client)
		return error_set(error, PACK_ERROR_USAGE,
		                 "plugins that have no client need pack_plugins_update_to()");
	pack_view *view = pack_view_acquire(plugins->client, error);
	const bool ok = view && pack_plugins_update_to(plugins, view, error);
	pack_view_release(view);
	return ok;
}

void pack_plugins_destroy(pack_plugins *plugins)
{
	if (!plugins)
		return;
	plugins->calls_active++;
	for (size_t i = 0; i < plugins->loaded.pack_count; i++)
		plugins->loaded.packs[i]->stays = false;
	switch_to(plugins, NULL, (struct loaded_set){ 0 });
	unmap_retired(plugins, true);
	forget_class_warnings(plugins);
	free(plugins);
}

void pack_plugins_each(pack_plugins *plugins, pack_plugin_fn *visit, void *context)
{
	bool going = true;
	plugins->calls_active++;
	for (size_t i = 0; going && i < plugins->loaded.pack_count; i++) {
		const struct manifest *pack = plugins->loaded.packs[i];
		for (size_t j = 0; going && j < pack->block_count; j++)
			going = !pack->blocks[j].plugin || visit(context, pack->blocks[j].plugin);
	}
	plugins->calls_active--;
}
