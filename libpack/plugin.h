/* Code that arrives with a pack: what plugins and their hosts share. See pack_plugin(3).
 *
 * A plugin runs in its host's process and has all of its rights. It includes this header, but
 * links to neither the host nor libpack.
 */
#ifndef LIBPACK_PLUGIN_H
#define LIBPACK_PLUGIN_H

#include "extension.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The tables ---- */

/* Changes only when old plugins cannot work. Within it, tables grow by rows and by fields. */
#define PACK_PLUGIN_ABI 1

/* Stands for any function; cast it to the type that its signature describes. */
typedef void pack_function(void);

/* Signatures are text, such as "int(const char *)", and match without regard to white space.
 * An import's function takes its `context` first, which the signature leaves out. */
typedef struct {
	const char *name, *signature;
	pack_function *function;
	void *context;
} pack_import;

typedef struct {
	const char *name, *signature;
	pack_function *function;
} pack_export;

/* The signature of what onLoad and onUnload name. An action gets the id of the pack. */
#define PACK_ACTION "void(const char *pack)"

/* It lasts as long as the plugin's code. The first three fields are the same in every ABI. */
typedef struct pack_imports {
	size_t size; /* of this struct, in the host */
	uint32_t abi;
	const pack_import *(*bind)(const struct pack_imports *imports, uint32_t abi,
	                           const char *name, const char *signature);
	size_t count;
	const pack_import *items;
} pack_imports;

typedef struct {
	size_t size; /* of this struct, in the plugin */
	uint32_t abi;
	size_t count;
	const pack_export *items;
} pack_exports;

/* ---- For plugins ---- */

/* The entry point, which a plugin defines. Its table must last; NULL declines to run. */
__attribute__((visibility("default"))) const pack_exports *
pack_plugin_main(const pack_imports *imports);

/* Initializes a pack_exports from an array of pack_export. */
#define PACK_EXPORTS(array)                                                                      \
	{                                                                                        \
		sizeof(pack_exports), PACK_PLUGIN_ABI, sizeof(array) / sizeof((array)[0]), array \
	}

/* NULL if the host has no such import. Also if its signature differs, of which the host warns. */
static inline const pack_import *pack_bind(const pack_imports *imports, const char *name,
                                           const char *signature)
{
	return imports->bind(imports, PACK_PLUGIN_ABI, name, signature);
}

/* The imports that every host has, and below them a way to call each. */
#define PACK_EXTEND_SIGNATURE "size_t(const char *, const pack_extension *)"
#define PACK_STREAM_SIGNATURE "bool(const char *, const char *, const pack_extension_stream *)"
#define PACK_READ_SIGNATURE "void *(const char *, size_t *)"

/* pack_type_extend() on the host's type of that id, until the pack is unloaded. */
static inline size_t pack_host_extend(const pack_imports *imports, const char *type,
                                      const pack_extension *extension)
{
	typedef size_t extend_fn(void *, const char *, const pack_extension *);
	const pack_import *found = pack_bind(imports, "pack_extend", PACK_EXTEND_SIGNATURE);
	return found ? ((extend_fn *)found->function)(found->context, type, extension) : 0;
}

/* pack_type_stream() for an extension that this plugin has added. */
static inline bool pack_host_stream(const pack_imports *imports, const char *type, const char *id,
                                    const pack_extension_stream *stream)
{
	typedef bool stream_fn(void *, const char *, const char *, const pack_extension_stream *);
	const pack_import *found = pack_bind(imports, "pack_stream", PACK_STREAM_SIGNATURE);
	return found && ((stream_fn *)found->function)(found->context, type, id, stream);
}

/* A file of the plugin's own pack and a NUL after it, to free(); or NULL. `size` may be NULL. */
static inline void *pack_host_read(const pack_imports *imports, const char *path, size_t *size)
{
	typedef void *read_fn(void *, const char *, size_t *);
	const pack_import *found = pack_bind(imports, "pack_read", PACK_READ_SIGNATURE);
	return found ? ((read_fn *)found->function)(found->context, path, size) : NULL;
}

/* ---- For hosts: a pack_plugins and its plugins are for one thread at a time ---- */

typedef struct pack_plugins pack_plugins; /* follows the load order */
typedef struct pack_plugin pack_plugin;   /* one open binary */

/* Zero it, set `size`, then the fields you need. The arrays must outlast every plugin. */
typedef struct {
	size_t size;                /* sizeof(pack_plugins_options) */
	const pack_import *imports; /* the host's functions and actions; ends with a NULL name */
	pack_type *const *types;    /* those that plugins may extend; ends with NULL */
	void *context;
	/* One line about a class, action or plugin that the host will have to do without. */
	void (*warn)(void *context, const char *message);
	/* A pack with an __init__.ds or .de has been loaded. Both pointers last for the call. */
	void (*load_script)(void *context, const pack_view *view, const pack_entry *script);
	/* Such a pack is being unloaded. */
	void (*unload_script)(void *context, const char *id);
} pack_plugins_options;

/* Opts in to running packs' code. None runs before the first update. `client` must outlast it.
 * It may be NULL for a host that only calls pack_plugins_update_to(). */
pack_plugins *pack_plugins_create(pack_client *client, const pack_plugins_options *options,
                                  pack_error *error);
/* Catches up with the load order, and reloads plugins whose binaries were replaced. A broken
 * plugin is a warning, not a failure. After a failure everything is as it was. */
bool pack_plugins_update(pack_plugins *plugins, pack_error *error);
/* The same with the packs of `view`, such as a frozen file's. The caller may release it at once. */
bool pack_plugins_update_to(pack_plugins *plugins, const pack_view *view, pack_error *error);
/* Unloads every pack's plugins, as an update to an empty order would. Accepts NULL. */
void pack_plugins_destroy(pack_plugins *plugins);

/* The function that the latest pack exports for a class, opening its plugin if need be; or NULL,
 * with one warning however often it is asked for. *owner gets a reference that keeps the code
 * mapped until pack_plugin_release(); with a NULL `owner`, it lasts until the next update. */
pack_function *pack_plugins_class(pack_plugins *plugins, const char *name, const char *signature,
                                  pack_plugin **owner, pack_error *error);

/* Visits the open plugins in load order, until `visit` returns false. */
typedef bool pack_plugin_fn(void *context, pack_plugin *plugin);
void pack_plugins_each(pack_plugins *plugins, pack_plugin_fn *visit, void *context);

/* NULL with PACK_ERROR_NOT_FOUND if it is absent, or PACK_ERROR_VERSION for another signature. */
pack_function *pack_plugin_export(const pack_plugin *plugin, const char *name,
                                  const char *signature, pack_error *error);
/* The id of its pack. */
const char *pack_plugin_id(const pack_plugin *plugin);
/* Returns `plugin`, with one more reference. Both accept NULL. */
pack_plugin *pack_plugin_retain(pack_plugin *plugin);
void pack_plugin_release(pack_plugin *plugin);

#ifdef __cplusplus
}
#endif

#endif
