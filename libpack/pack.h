/* libpack: the load order, files and assets of a packd workspace. See libpack(3).
 *
 * The library never prints, exits, raises SIGPIPE or keeps global state. Every `error` may be NULL.
 * Names and paths match without regard to letter case or Unicode composition.
 */
#ifndef LIBPACK_PACK_H
#define LIBPACK_PACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PACK_VERSION "0.2.0"

/* The PACK_VERSION of the library that runs, which may be later than that of this header. */
const char *pack_version(void);

/* ---- Errors ---- */

enum pack_code {
	PACK_OK = 0,
	PACK_ERROR_NOT_FOUND = 1, /* the answer is no */
	PACK_ERROR_USAGE = 2,     /* a bad argument */
	PACK_ERROR_REFUSED = 3,   /* nothing was changed */
	PACK_ERROR_IO = 4,        /* packd or a system call failed */
	PACK_ERROR_STALE = 5,     /* the file has changed: acquire a new view */
	PACK_ERROR_DAMAGED = 6,   /* bytes that cannot be decoded, or fail their checksum */
	PACK_ERROR_MEMORY = 7,
	PACK_ERROR_VERSION = 8, /* the other side has another protocol, format or ABI */
	PACK_ERROR_NO_WORKSPACE = 9,
	PACK_ERROR_TIMEOUT = 10 /* of pack_options; the client stays usable */
};

typedef struct {
	int code;           /* an enum pack_code */
	char message[1020]; /* for people; pack_call() gives a longer one uncut */
} pack_error;

/* Frees what pack_read(), pack_entry_real_path() and pack_call() hand out. */
void pack_free(void *memory);

/* ---- Connections: every function is safe from many threads, except pack_close() ---- */

typedef struct pack_client pack_client;

enum pack_connect_flag {
	PACK_NO_DAEMON = 1 << 0, /* a packd that has to be started ends with its last client */
	PACK_FRESH = 1 << 1,     /* the same, on an empty temporary state that is then removed */
	PACK_NO_CACHE = 1 << 2,  /* a packd that has to be started goes without the index cache */
	PACK_NO_START = 1 << 3   /* fail with PACK_ERROR_NOT_FOUND if no packd runs */
};

/* Zero it, set `size`, then the fields you need. What is left NULL is found as packctl would. */
typedef struct {
	size_t size;              /* sizeof(pack_options) */
	unsigned flags;           /* of enum pack_connect_flag */
	const char *const *roots; /* ends with NULL */
	const char *config;       /* a packd.conf, instead of roots */
	const char *home;         /* instead of PACK_HOME */
	const char *profile;      /* instead of PACK_PROFILE */
	const char *daemon;       /* the packd program to start */
	const char *const *init;  /* specs held from the start; ends with NULL */
	/* Called from within a call that takes long; `total` is 0 if unknown. Must not use the
	 * client. */
	void (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
	void *context;
	unsigned timeout_ms; /* the longest that any one call waits; 0 is no limit */
} pack_options;

/* Connects, starting packd if none runs. NULL options: as packctl would. */
pack_client *pack_connect(const pack_options *options, pack_error *error);
/* Releases the client's holds and observers; in a forked child, only its memory. Accepts NULL. */
void pack_close(pack_client *client);

enum pack_change_flag {
	PACK_HOLD = 1 << 0,          /* load for as long as this client lasts; unload: let go */
	PACK_REPLACE = 1 << 1,       /* load: unload or switch what is in the way */
	PACK_NO_RECOMMENDS = 1 << 2, /* load: only what is required */
	PACK_CASCADE = 1 << 3,       /* unload: also whatever requires the pack */
	PACK_KEEP_DEPS = 1 << 4      /* unload: its dependencies stay */
};

bool pack_load(pack_client *client, const char *spec, unsigned flags, pack_error *error);
bool pack_unload(pack_client *client, const char *id, unsigned flags, pack_error *error);

/* Calls any method of packd-protocol(7). `params_json` and `reply_json` may be NULL. *reply_json
 * gets the result or, when packd refuses, its error object; NULL when there was no answer. */
bool pack_call(pack_client *client, const char *method, const char *params_json, char **reply_json,
               pack_error *error);

/* ---- Observers ---- */

typedef struct pack_observer pack_observer;

/* Valid during the callback only. Ignore kinds that you do not know. */
typedef struct {
	/* "added", "removed", "loaded", "unloaded", "moved", "linked", "unlinked" or "changed";
	 * "resync": events were missed, and a replay of what is there follows;
	 * "lost": after a restart of packd, the hold `name` could not be taken up again. */
	const char *kind;
	const char *name;    /* an id, alias or asset name */
	const char *id;      /* the pack behind that name */
	const char *message; /* why a hold was lost; otherwise "" */
} pack_event;

typedef void pack_event_fn(void *context, const pack_event *event);

enum pack_observe_flag {
	PACK_REPLAY = 1 << 0 /* begin with "loaded" and "linked" for what is there */
};

/* Observes the names that match `pattern`, such as "asset.model.*"; NULL is all of them. */
pack_observer *pack_observe(pack_client *client, const char *pattern, unsigned flags,
                            pack_event_fn *callback, void *context, pack_error *error);
/* May be called from a callback. Accepts NULL. */
void pack_unobserve(pack_observer *observer);
/* Readable when pack_dispatch() has work. The same for the client's life; -1 on failure. */
int pack_event_fd(pack_client *client, pack_error *error);
/* Runs the callbacks of waiting events, and reconnects if packd went away. Waits for no event. */
bool pack_dispatch(pack_client *client, pack_error *error);

/* ---- Views: an unchanging picture of the loaded packs, safe from many threads ---- */

typedef struct pack_view pack_view;
typedef struct pack_entry pack_entry; /* a file */

/* The current view. Its strings and entries live until its release; it may outlive its client. */
pack_view *pack_view_acquire(pack_client *client, pack_error *error);
/* A view of a file from `packctl freeze`. It needs no packd, and never goes stale. */
pack_view *pack_view_open(const char *frozen_file, pack_error *error);
/* Accepts NULL. */
void pack_view_release(pack_view *view);
/* A number that grows when a new view may differ from the last. Read it before acquiring one. It
 * costs one system call, and runs no observer. */
uint64_t pack_change_count(pack_client *client);
/* Fails, with the reason, if packd could not list all the files of some loaded pack. Lookups in the
 * merged tree then go without those files; searches visit the rest, and fail in the same way.
 * Of a frozen file, it checks the tables and all else that no read does. */
bool pack_view_check(const pack_view *view, pack_error *error);

/* The id at `position` of the load order, earliest first; NULL past the end. */
const char *pack_loaded(const pack_view *view, size_t position);
/* The id of the pack that provides an id, alias or asset name, or NULL. */
const char *pack_provider(const pack_view *view, const char *name);
/* A number that differs between views if the provider of `name` or its files do; 0 if none. */
uint64_t pack_revision(const pack_view *view, const char *name);

/* The winner of "gfx/x.png" among all packs, or the file "/packs/NAME/gfx/x.png"; or NULL. */
const pack_entry *pack_lookup(const pack_view *view, const char *path);
/* `path` from the folder of `from`, within its pack; or NULL. */
const pack_entry *pack_lookup_relative(const pack_view *view, const pack_entry *from,
                                       const char *path);
const char *pack_entry_id(const pack_view *view, const pack_entry *entry);
const char *pack_entry_path(const pack_view *view, const pack_entry *entry); /* within its pack */
uint64_t pack_entry_size(const pack_view *view, const pack_entry *entry);
/* A number that differs between views only if that file does; 0 for NULL. */
uint64_t pack_entry_revision(const pack_view *view, const pack_entry *entry);

/* For a folder, all but `is_folder` is zero. */
typedef struct {
	const pack_entry *entry;
	uint64_t size;
	int64_t changed_ns; /* since 1970: when it, or its archive, last changed on disk */
	bool is_folder;
	bool is_compressed; /* it, or a ZIP around it */
	bool is_executable;
} pack_status;

/* What is at `path`. Fails with PACK_ERROR_NOT_FOUND if nothing is. Does not touch the disk. */
bool pack_stat(const pack_view *view, const char *path, pack_status *status, pack_error *error);

/* The whole file, followed by a NUL that *size does not count. Free it with pack_free(). */
void *pack_read(const pack_view *view, const pack_entry *entry, size_t *size, pack_error *error);

/* Up to `size` bytes from `offset` on, like pread(): fewer only at the end; -1 on failure. */
int64_t pack_read_at(const pack_view *view, const pack_entry *entry, uint64_t offset, void *buffer,
                     size_t size, pack_error *error);

/* A new descriptor, to close(), of a file on disk that has the entry's bytes from *offset on; -1 on
 * failure. Fails with PACK_ERROR_REFUSED if the entry, or a ZIP around it, is compressed. */
int pack_entry_fd(const pack_view *view, const pack_entry *entry, uint64_t *offset,
                  pack_error *error);
/* Its absolute path on disk, for pack_free(). Fails with PACK_ERROR_REFUSED inside an archive. */
char *pack_entry_real_path(const pack_view *view, const pack_entry *entry, pack_error *error);

/* A seekable reader for large files, for one thread at a time. It may outlive its view. */
typedef struct pack_stream pack_stream;
pack_stream *pack_stream_open(const pack_view *view, const pack_entry *entry, pack_error *error);
/* The bytes read, fewer than `size` only at the end; -1 on failure. */
int64_t pack_stream_read(pack_stream *stream, void *buffer, size_t size, pack_error *error);
bool pack_stream_seek(pack_stream *stream, uint64_t offset, pack_error *error);
uint64_t pack_stream_tell(const pack_stream *stream);
void pack_stream_close(pack_stream *stream);

/* Searches call a visitor for each match until it returns false, which is no failure. */
typedef bool pack_entry_fn(void *context, const pack_entry *entry);

enum pack_find_flag {
	PACK_WINNERS = 1 << 0, /* leave out files that a later pack hides */
	PACK_LITERAL = 1 << 1  /* the pattern is one path, with no wildcards */
};

/* Files in load order, then by path. A glob without '/' matches file names at any depth. */
bool pack_find(const pack_view *view, const char *glob, unsigned flags, pack_entry_fn *visit,
               void *context, pack_error *error);

/* A folder's contents by name; `entry` is NULL for a subfolder. `name` lasts for the call. */
typedef bool pack_folder_fn(void *context, const char *name, const pack_entry *entry);
bool pack_list(const pack_view *view, const char *folder, pack_folder_fn *visit, void *context,
               pack_error *error);

/* The paths of the merged tree that came, went, or have another winner or revision, by name. Each
 * entry is of its own view, or NULL if that lacks the path. A NULL `before` is an empty view. */
typedef bool pack_change_fn(void *context, const char *path, const pack_entry *before,
                            const pack_entry *after);
bool pack_view_diff(const pack_view *before, const pack_view *after, pack_change_fn *visit,
                    void *context, pack_error *error);

/* The names under /packs that match `glob` (NULL: all), sorted, each with its provider. */
typedef bool pack_name_fn(void *context, const char *name, const char *id);
bool pack_names(const pack_view *view, const char *glob, pack_name_fn *visit, void *context,
                pack_error *error);

/* Every file, alias and asset that hides another, by name. `ids` has the packs that offer it, in
 * load order, so the last wins. Aliases and assets are named "/packs/NAME". */
typedef bool pack_override_fn(void *context, const char *name, const char *const *ids,
                              size_t count);
bool pack_overrides(const pack_view *view, pack_override_fn *visit, void *context,
                    pack_error *error);

/* Metadata of a loaded pack (by id or alias) or of an asset, under flat keys such as "up" or
 * "material.@0.diffuseMap". Gives item `index` of a list, 0 for a plain value, or NULL. */
const char *pack_meta(const pack_view *view, const char *name, const char *key, size_t index);
/* The file that the value of `key` names, relative to the file that declares it; or NULL. */
const pack_entry *pack_meta_file(const pack_view *view, const char *name, const char *key);
/* Key number `index` of that metadata, in byte order; NULL past the end. */
const char *pack_meta_key(const pack_view *view, const char *name, size_t index);
/* Doomsday Script is never evaluated: true if the value of `key` is a script's or expression's
 * text. */
bool pack_meta_is_script(const pack_view *view, const char *name, const char *key);

/* A script module in the importPath folders. `suffixes` ends with NULL; NULL is ".ds" and ".de". */
const pack_entry *pack_module(const pack_view *view, const char *name, const char *const *suffixes);
/* Every module, by name. `name` lasts for the call. */
bool pack_modules(const pack_view *view, const char *const *suffixes, pack_folder_fn *visit,
                  void *context, pack_error *error);

#ifdef __cplusplus
}
#endif

#endif
