/* Shared by the commands that answer from a view: ls, cat, which, find and module. */
#ifndef COMMANDS_FILE_SEARCH_H
#define COMMANDS_FILE_SEARCH_H

#include "cli/core/arguments.h"

/* A view, and the table that its matches are printed in. */
struct file_search {
	pack_client *client;
	const pack_view *view;
	struct table *table;
};

struct file_search file_search_open(const struct invocation *call);
/* A callback for pack_find(), whose context is the search. */
bool file_search_add_file(void *context, const pack_entry *entry);
/* Returns the exit status. Unless `ok`, it ends the program with `error`. */
int file_search_close(const struct file_search *search, bool ok, const pack_error *error);

/* Prints a file that the method info_files gave for the pack `id`; or adds it to `described`, as
 * cat does, if that is not NULL. */
void print_info_file(const char *id, const cJSON *file, cJSON *described);

void warn_if_incomplete(const pack_view *view);
/* The file at `path`. If there is none, the program ends with an error that says what is there. */
const pack_entry *lookup_or_fail(pack_client *client, const pack_view *view, const char *path);
/* Names the first part of `path` that does not exist, and suggests similar names. */
_Noreturn void fail_for_absence(pack_client *client, const pack_view *view, const char *path);
/* A callback for pack_list() and pack_modules(), whose context is a struct nearest. */
bool offer_name(void *nearest, const char *name, const pack_entry *entry);

#endif
