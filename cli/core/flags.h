/* The values that a command line holds, and the flags that several commands take. */
#ifndef CORE_FLAGS_H
#define CORE_FLAGS_H

#include <stdbool.h>

/* What a word on the command line stands for. */
enum value_type {
	VALUE_NONE, /* a flag that takes no value */
	VALUE_TEXT,
	VALUE_COUNT,  /* a whole number */
	VALUE_PACK,   /* an id, or a spec, which may name an alias */
	VALUE_LOADED, /* the id of a pack in the order */
	VALUE_DISABLED,
	VALUE_NAME,    /* an id, alias or asset */
	VALUE_LINK,    /* a name under /packs now */
	VALUE_TRASHED, /* a spec of a pack in the trash, or its path */
	VALUE_PROFILE,
	VALUE_MODULE,
	VALUE_ENTRY,   /* a path among the files of the loaded packs */
	VALUE_COMMAND, /* one of packctl's */
	VALUE_CHOICE,  /* one of the words of its label, "build|clear" */
	VALUE_FILE,    /* a file whose contents are sent; "-" is standard input */
	VALUE_PATH,    /* sent as an absolute path */
	VALUE_FOLDER,  /* the same */
	VALUE_TARGET   /* a path if it looks like one, else a spec */
};

/* An operand, or the value of a flag. */
struct value {
	const char *label; /* in usage lines */
	enum value_type type;
	const char *param; /* of the method; NULL if it is not sent to packd */
	bool optional, many;
	const char *fallback;
};

/* Flags of one name must agree on whether they take a value, as they may precede the command. */
struct flag {
	const char *name;   /* "--file" */
	const char *letter; /* "-f", or NULL */
	struct value value;
	const char *help; /* NULL if each command has its own */
};

/* Every command takes these. */
extern const struct flag flag_directory, flag_root, flag_config, flag_profile, flag_json,
	flag_no_daemon, flag_fresh, flag_no_cache, flag_help, flag_version;
extern const struct flag *const global_flags[]; /* ends with NULL */

extern const struct flag flag_dry_run;
extern const struct flag flag_with;
extern const struct flag flag_without;
extern const struct flag flag_no_recommends;
extern const struct flag flag_before;
extern const struct flag flag_after;
extern const struct flag flag_all;
extern const struct flag flag_check;
extern const struct flag flag_file;
extern const struct flag flag_output;
extern const struct flag flag_offline;
extern const struct flag flag_null;

#endif
