/* Info text in, flat values out. Pure: every byte comes through a reader. See pack-info(5). */
#ifndef INFO_INFO_H
#define INFO_INFO_H

#include "daemon/index/info/problem.h"

enum {
	INFO_BYTE_LIMIT = 8 << 20, /* a file together with its includes */
	INFO_VALUE_LIMIT = 1000000,
	INFO_BLOCK_LIMIT = 64,
	INFO_INCLUDE_LIMIT = 16
};

enum info_flag {
	INFO_LIST = 1 << 0,
	/* The text of a script or an expression, never evaluated. In a list, the items that are
	 * expressions start with '$'. */
	INFO_SCRIPT = 1 << 1,
	INFO_HIDDEN = 1 << 2,  /* part of a script block: for hosts, and left out by `meta` */
	INFO_REPEATED = 1 << 3 /* it replaced an earlier value of its key in the same file */
};

struct info_value {
	const char *key;          /* dotted; a named block has NAME.__type__ */
	const char *const *items; /* exactly one, unless it is a list */
	const unsigned *lines;    /* of each item; NULL if all are on origin.line */
	uint32_t count;
	uint32_t flags;
	struct origin origin;
};

struct info {
	const char *file; /* the name of the Info file, or NULL if the pack has none */
	const struct info_value *values; /* in byte order of the keys; none after an error */
	size_t count;
	problem_list problems;
	bool lacked_memory; /* so another try may give another result */
};

struct info_reader {
	/* Adds the file at `path` (relative to the pack, '/' separated, with no "." or "..") to
	 * `out`, matching its name in any letter case. Returns NULL, or why it cannot. */
	const char *(*read)(void *context, const char *path, size_t limit, struct buffer *out);
	void *context;
	/* Blocks of this type never merge: the key of each has "#NUMBER." before its name. If it is
	 * not NULL, repeated keys are flagged inside all blocks, not only at the top level. */
	const char *numbered_type;
};

/* What a reader says of a file that is absent, and of one of more than `limit` bytes. */
extern const char info_no_such_file[], info_too_large[];

/* Reads `file` and what it includes into *info, adding to the problems that it has. Everything,
 * the parser's own working memory too, comes from `arena`. */
void info_read(struct arena *arena, const struct info_reader *reader, const char *file,
               struct info *info);
/* Sorts `values`, and lends them to `info`. */
void info_set_values(struct info *info, struct info_value *values, size_t count);
/* The value of exactly `key`, or NULL. */
const struct info_value *info_find(const struct info *info, const char *key);
/* Consecutive values of an info. */
struct info_run {
	const struct info_value *at;
	size_t count;
};

/* The values whose keys start with `prefix`. */
struct info_run info_under(const struct info *info, const char *prefix);
/* If `value` is the NAME.__type__ of a block of `type`, the length of NAME; else 0. */
size_t info_block_name(const struct info_value *value, const char *type);
text_list info_items(const struct info_value *value); /* borrows them; none for NULL */
struct origin info_item_origin(const struct info_value *value, size_t item);
/* For a value of packd.conf, called `key` in messages: adds a problem if it is repeated, and
 * returns false after adding an error if it is an expression. */
bool info_check_setting(struct arena *arena, problem_list *problems, const char *key,
                        const struct info_value *value, enum severity if_repeated);
/* A copy that borrows nothing, and about how many bytes it takes. */
struct info info_copy(struct arena *arena, struct arena *scratch, const struct info *info);
size_t info_size(const struct info *info);
/* Whether they have the same values and problems, in the same places. */
bool info_same(const struct info *a, const struct info *b);
/* `path`, as written in the pack's file `from`, relative to the pack and with no "." or "..". NULL
 * if it is absolute or leaves the pack. */
const char *info_path(struct arena *arena, const char *from, const char *path);
/* How well a file's name suits a pack's metadata: 2 for Info.dei, 1 for Info, in any case; or 0. */
int info_name_rank(const char *name, size_t length);
/* Whether a file of this name, at the top of a pack, may be its Info or get the warning below. */
bool info_depends_on_name(const char *name);
/* For each file at the top of a pack that has no Info: warns if it was probably meant as one. */
void info_warn_if_misnamed(struct arena *arena, problem_list *problems, const char *name);

#endif
