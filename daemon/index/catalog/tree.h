/* The folders and ZIP files under the roots, as last seen, and what has to be looked at again.
 * Watches and polls only mark nodes; tree_scan() is the one function that reads the disk. */
#ifndef CATALOG_TREE_H
#define CATALOG_TREE_H

#include "daemon/index/catalog/config.h"
#include "daemon/index/pack/pack.h"

/* What a name is in its folder. */
enum entry_type { ENTRY_FOLDER, ENTRY_FILE, ENTRY_LINK, ENTRY_OTHER };

enum mark {
	MARK_BELOW = 1 << 0,   /* some node further down is marked */
	MARK_ENTRIES = 1 << 1, /* names came or went */
	MARK_CONTENT = 1 << 2, /* some file of this pack changed, and no edit names it */
	MARK_POLL = 1 << 3,    /* compare each file here with what was seen before */
	MARK_INFO = 1 << 4,    /* an edit may have changed this pack's metadata */
	/* These hold for everything further down too. */
	MARK_AUDIT = 1 << 5,  /* like MARK_POLL */
	MARK_CACHED = 1 << 6, /* known from the index cache: good if the stamps agree */
	MARK_FRESH = 1 << 7,  /* new or replaced: read it whatever its stamp */
	MARK_REREAD = 1 << 8, /* stamps prove nothing: read each pack, and compare it */
	MARK_INHERITED = MARK_REREAD | MARK_AUDIT | MARK_CACHED | MARK_FRESH
};

/* The records that one node gave: a folder's one, or all those of a ZIP. */
struct pack_set {
	struct pack_set *next; /* among the retired */
	bool published;        /* a catalog generation has them */
	bool has_includes;     /* so they depend on files in subfolders too */
	int64_t made_ns; /* on the clock of file times, just before they were read or edited */
	size_t count;
	const struct pack *packs[];
};

/* Of an archive that takes too long to read in a scan. See deferred.h. */
enum deferral { DEFERRED_NO, DEFERRED_WAITING, DEFERRED_READING };

/* A folder, a file that is named as a pack, or a link that may lead to either. */
struct node {
	struct node *parent;
	struct node **children; /* in byte order of their names */
	struct pack_set *packs;
	char *warning; /* why it could not be read, starting with its path */
	struct stamp stamp, info_stamp;
	uint32_t child_count;
	uint32_t signature; /* of its files' stamps at the last poll; 0 if it had none */
	uint32_t cached;    /* 1 + where the index cache has its packs; 0 if it does not */
	int watch;          /* -1 if none */
	struct node *next_watched, *next_dropped;
	uint16_t marks;
	uint8_t type;         /* an enum entry_type; a root is like a link */
	uint8_t deferred;     /* an enum deferral; if set, `packs` is older than `stamp` */
	uint8_t format;       /* the number of the one that its last visit found; 0 if none */
	uint8_t formats_seen; /* a set: those that its files show, if it is a folder in no pack */
	bool is_pack;         /* by its name or by its format */
	bool is_modpack;
	bool keeps_suffix; /* in its id, as another file has its stem */
	bool trusted;      /* equal stamps will prove that nothing has changed */
	bool unwatched;    /* only polling will notice a change */
	char name[];       /* a root has its whole path */
};

typedef LIST(struct node *) node_list;

struct tree {
	struct node **roots;
	size_t root_count;
	struct pack_site top; /* where the root sits, if it is itself a pack */
	const struct config *config;
	unsigned formats; /* a set of those to read */
	bool top_may_be_mod;
	text_list skipped;               /* folders that are never entered from above */
	struct watcher *watcher;         /* may be NULL */
	const struct index_cache *cache; /* may be NULL */
	const struct listing_sink *sink; /* may be NULL */
	struct pack_set *retired;        /* replaced or gone since tree_forget_retired() */
	struct node *dropped;
	bool defers;          /* scans leave slow archives for deferred_read() */
	bool changed;         /* a scan has changed more than plain folders */
	bool cache_is_behind; /* a scan has read something that the index cache lacks */
};

/* NULL if out of memory. It starts as MARK_FRESH. */
struct node *node_create(struct node *parent, const char *name, enum entry_type type);
struct node *node_child(const struct node *folder, const char *name);
/* The nearest pack at or above `node`, or NULL. */
struct node *node_owner(struct node *node);
char *node_path(struct arena *arena, const struct node *node);
void node_mark(struct node *node, unsigned marks);

/* Takes references to `packs`. NULL if out of memory. */
struct pack_set *pack_set_create(const pack_array *packs, int64_t made_ns);
void pack_set_free(struct pack_set *set); /* accepts NULL */

void tree_mark_roots(struct tree *tree, unsigned marks);
bool tree_has_marks(const struct tree *tree);
/* Brings every marked node up to date. If memory runs out, what is left stays marked. */
void tree_scan(struct tree *tree);
/* Calls `visit` for every node, parents first. */
void tree_walk(const struct tree *tree, void (*visit)(void *context, struct node *node),
               void *context);
void tree_retire(struct tree *tree, struct pack_set *set); /* accepts NULL */
/* Frees a node that is out of the tree, with all below it, and retires their packs. */
void tree_drop(struct tree *tree, struct node *node);
void tree_forget_retired(struct tree *tree);
/* Drops every root. */
void tree_clear(struct tree *tree);

#endif
