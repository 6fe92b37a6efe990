/* The internals of pack_plugins. */
#ifndef PLUGIN_HOST_H
#define PLUGIN_HOST_H

#include "libpack/plugin/manifest.h"

struct class_row {
	const char *name;
	size_t rank; /* the highest wins */
	struct manifest *pack;
	struct plugin_block *block;
};

/* The loaded packs, and their classes by name and then best first. */
struct loaded_set {
	struct manifest **packs;
	size_t pack_count;
	struct class_row *classes;
	size_t class_count;
};

struct pack_plugins {
	pack_client *client;
	pack_plugins_options options;
	pack_view *view;
	struct loaded_set loaded;
	pack_plugin *retired;  /* unloaded, but still mapped */
	void *warnings_given;  /* about classes; a tsearch() tree */
	unsigned calls_active; /* calls that are iterating over `loaded`; they forbid an update */
};

/* ---- host.c ---- */

PRINTF_LIKE(2) void host_warn(const pack_plugins *host, const char *format, ...);

typedef const pack_entry *locate_fn(const pack_view *view, const char *id, const char *what);
/* Reads the file that `locate` finds; from a newer view, if it has changed since the update. */
void *host_read(const pack_plugins *host, locate_fn *locate, const char *id, const char *what,
                size_t *size, pack_error *error);
/* A locate_fn for a path within the pack. */
const pack_entry *locate_in_pack(const pack_view *view, const char *id, const char *path);

/* ---- plan.c ---- */

/* The loaded set for `view`. Packs that it marks as staying are shared with the current set. */
bool plan_update(pack_plugins *host, const pack_view *view, struct loaded_set *next,
                 pack_error *error);
/* Frees it, and those of its packs that do not stay. */
void loaded_set_free(struct loaded_set *loaded);

/* ---- lifecycle.c ---- */

/* The block's plugin, opened if need be; NULL if it is broken, of which the host is warned once. */
pack_plugin *block_open(pack_plugins *host, const struct manifest *pack, struct plugin_block *block,
                        pack_error *error);
/* Starts the packs that have not been, in load order. */
void start_packs(pack_plugins *host);
/* Stops the packs that do not stay, latest first. */
void stop_packs(pack_plugins *host);

/* ---- classes.c ---- */

bool index_classes(struct loaded_set *loaded);
void forget_class_warnings(pack_plugins *host);

#endif
