/* What a loaded pack's Info says about code. It is a copy, because it must outlive the view: a pack
 * that was unloaded still has to run its onUnload. */
#ifndef PLUGIN_MANIFEST_H
#define PLUGIN_MANIFEST_H

#include "libpack/common/buffer.h"
#include "libpack/plugin.h"

/* Goes through a buffer of words, each of which ends in a NUL. */
#define WORDS_EACH(word, words) \
	for (const char *(word) = words_next(words, NULL); (word); (word) = words_next(words, word))

const char *words_next(const struct buffer *words, const char *word);

enum block_state { BLOCK_CLOSED, BLOCK_OPENING, BLOCK_OPEN, BLOCK_BROKEN };

/* One `plugin` block, and the state of its binary. */
struct plugin_block {
	char *name;
	char *path_key; /* "NAME.path" */
	char *path;     /* its value; "" if none */
	struct buffer classes;
	bool preload;

	enum block_state state;
	pack_plugin *plugin;            /* while open */
	pack_error failure;             /* while broken */
	const pack_type *blocking_type; /* it broke because objects of this type existed */
};

struct manifest {
	char *id, *version;
	uint64_t revision;
	struct plugin_block *blocks;
	size_t block_count;
	struct buffer on_load, on_unload;

	bool started, stopped;
	bool scripted; /* the host was handed its script */
	bool outdated; /* its code on disk is no longer what runs */
	bool stays;    /* through the update that is being planned */
};

/* NULL if memory ran out. */
struct manifest *manifest_read(const pack_view *view, const char *id);
/* Whether both declare the same version, plugins and actions. */
bool manifest_same(const struct manifest *a, const struct manifest *b);
void manifest_free(struct manifest *manifest);

#endif
