/* What the table of commands points to where a plain row is not enough. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "cli/json.h"
#include "cli/session.h"

/* reports.c */
void print_info(const struct invocation *call, const cJSON *result);
void print_status(const struct invocation *call, const cJSON *result);
void print_meta(const struct invocation *call, const cJSON *result);
void print_provides(const struct invocation *call, const cJSON *result);
void print_why(const struct invocation *call, const cJSON *result);
void print_graph(const struct invocation *call, const cJSON *result);
void print_problems(const struct invocation *call, const cJSON *result);
void print_rescan(const struct invocation *call, const cJSON *result);

/* requests.c */
int run_unload(const struct invocation *call);
int run_check(const struct invocation *call);
int run_build(const struct invocation *call);
int run_stop(const struct invocation *call);
int run_help(const struct invocation *call);

/* files.c */
int run_ls(const struct invocation *call);
int run_which(const struct invocation *call);
int run_find(const struct invocation *call);
int run_module(const struct invocation *call);
/* The file at `path`, or the end of the program, saying what is there instead. */
const pack_entry *lookup_or_fail(const pack_view *view, const char *path);
void warn_if_incomplete(const pack_view *view);
void describe_file(cJSON *object, const pack_view *view, const pack_entry *entry);

/* A file each. */
int run_cat(const struct invocation *call);
int run_overrides(const struct invocation *call);
int run_lock(const struct invocation *call);
int run_program(const struct invocation *call);
int run_watch(const struct invocation *call);
/* For the shells' completion scripts: the words after "packctl", up to the cursor. */
int run_completion(char **words, size_t count);

#endif
