/* An open plugin: its code, its two tables, and the extensions that it has registered. */
#ifndef PLUGIN_INSTANCE_H
#define PLUGIN_INSTANCE_H

#include "libpack/plugin/binary.h"
#include "libpack/plugin/host.h"

struct registration {
	struct registration *next;
	pack_type *type;
	char id[];
};

struct pack_plugin {
	pack_imports imports; /* first, so that bind() finds the plugin from it */
	pack_exports exports;
	struct binary binary;
	pack_plugins *host; /* NULL once that is destroyed */
	char *id;
	char *title; /* "plugin NAME of ID" */
	size_t references;
	struct registration *registrations;
	pack_plugin *next_retired;
	bool running, retired;
	bool warned; /* of a signature or a registration */
	/* Why an import last failed: most likely why the plugin then declines to run. */
	pack_error import_error;
	bool import_error_is_serious; /* not merely a missing import, type or file */
	const pack_type *blocking_type;
};

/* ---- instance.c ---- */

/* Maps the bytes and runs their entry point. A refusal because objects exist sets
 * block->blocking_type. */
pack_plugin *plugin_open(pack_plugins *host, const char *id, struct plugin_block *block,
                         const void *bytes, size_t size, pack_error *error);
/* Retracts its extensions, and gives up the reference that plugin_open() returned. */
void plugin_retire(pack_plugin *plugin);
/* Unmaps the retired plugins that nothing needs. With `host_is_ending`, the others are freed at
 * their last release. */
void unmap_retired(pack_plugins *host, bool host_is_ending);
/* A type that it extends and that has objects, or NULL. */
const pack_type *plugin_busy_type(const pack_plugin *plugin);

/* ---- imports.c ---- */

#define ABI_MISMATCH "it was built for plugin ABI %u, and this host has ABI %d"

bool signatures_match(const char *a, const char *b);
/* The host's own import of that name, or NULL. */
const pack_import *host_import(const pack_plugins *host, const char *name);
/* Warns, once, if the plugin runs on after a wrong signature or a refused registration. */
void warn_of_import_error(pack_plugin *plugin);
/* Fills plugin->imports, whose items are to be freed. */
bool imports_create(pack_plugin *plugin);

#endif
