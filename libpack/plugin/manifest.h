/* What a loaded pack's Info says about code. It is a copy, because it must outlive the view: a pack
 * that has gone still has its onUnload to run. */
#ifndef PLUGIN_MANIFEST_H
#define PLUGIN_MANIFEST_H

#include "libpack/common/buffer.h"
#include "libpack/plugin.h"

/* Goes through a buffer of words, each of which ends in a NUL. */
#define WORDS_EACH(word, words) \
	for (const char *(word) = words_next(words, NULL); (word); (word) = words_next(words, word))

const char *words_next(const struct buffer *words, const char *word);

enum slot_state { SLOT_CLOSED, SLOT_OPENING, SLOT_OPEN, SLOT_BROKEN };

/* One `plugin` block, and what has become of it. */
struct slot {
	char *name;
	char *path_key; /* "NAME.path" */
	char *path;     /* its value; "" if none */
	struct buffer classes;
	bool preload;

	enum slot_state state;
	pack_plugin *plugin;      /* while open */
	pack_error failure;       /* while broken */
	const pack_type *blocker; /* it broke because objects of this type existed */
};

struct manifest {
	char *id, *version;
	uint64_t revision;
	struct slot *slots;
	size_t slot_count;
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
