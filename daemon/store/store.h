/* The commands that write packs. They only change files, which the catalog then finds.
 *
 * Each makes its change whole or not at all, and allocates nothing once it is made. So true means
 * that it is on disk, unless it was a dry run. Results are in report->arena. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "daemon/order/state/snapshot.h"
#include "daemon/support/report.h"

struct store {
	const struct snapshot *snapshot; /* the roots, their packs, and which are loaded */
	const char *state_folder;        /* for the journal */
	const char *receipts;            /* their folder */
};

struct install_request {
	text_list files; /* absolute paths of folders and archives */
	const char *id;  /* instead of the one that the file's name gives; or NULL */
	bool dry_run;
};

/* Copies packs into the first writable root. *paths gets where each one is. */
bool store_install(const struct store *store, const struct install_request *request,
                   text_list *paths, struct report *report);

struct remove_request {
	text_list specs; /* each a spec or an absolute path that matches one pack */
	bool dry_run;
};

/* Moves packs to the trash of their roots. *paths gets where each one is there. */
bool store_remove(const struct store *store, const struct remove_request *request, text_list *paths,
                  struct report *report);

struct trash_item {
	const char *path, *origin; /* in the trash, and in the root */
	unsigned root;
	int64_t removed_ns; /* since 1970; 0 for one that is only now going there */
	struct name id;
	const char *version_text;
	struct version version;
	pack_array packs; /* itself and those nested in it; none if it cannot be read */
};

typedef LIST(struct trash_item) trash_list;

/* Earliest first. */
bool store_list_trash(const struct store *store, trash_list *items, struct report *report);
/* Moves the latest item that each spec or path names back to where it was. */
bool store_restore(const struct store *store, const struct remove_request *request,
                   trash_list *restored, struct report *report);

struct used_version {
	const char *id, *version;
};

typedef LIST(struct used_version) version_list;

struct prune_request {
	version_list used; /* beside those in a packs.lock */
	const char
		*folder; /* may have one, like those of packd.conf and above each root; or NULL */
	bool dry_run;
};

/* Moves to the trash each unused copy that packd installed, if there is a newer version. */
bool store_prune(const struct store *store, const struct prune_request *request, trash_list *pruned,
                 struct report *report);
/* Adds the paths of the items. This one may stop half way, with each item whole or gone. */
bool store_empty_trash(const struct store *store, bool dry_run, text_list *deleted,
                       struct report *report);

struct new_request {
	const char *id;
	bool dry_run;
};

/* Makes a folder pack with a starter Info in the first writable root. */
bool store_new(const struct store *store, const struct new_request *request, const char **path,
               struct report *report);

struct init_request {
	const char *folder; /* where the file will be; may be NULL */
	text_list roots;    /* as they are to be written; none: those that the folder has */
	text_list formats;  /* names, or lists of them with commas */
	const char *links;  /* or NULL */
};

/* Only gives the text of a new packd.conf, and the roots in it. */
bool store_init(const struct init_request *request, const char **text, text_list *roots,
                struct report *report);

struct build_request {
	const char *folder;
	const char *output; /* the file or folder that the user asked for; or NULL */
	const char *into;   /* the folder to use without `output`; NULL for beside the pack */
	bool dry_run;
};

/* Checks a folder pack, and writes it as a reproducible ZIP. */
bool store_build(const struct store *store, const struct build_request *request, const char **path,
                 struct report *report);

#endif
