/* Standard output, messages on standard error, and exiting. */
#ifndef PRINT_OUTPUT_H
#define PRINT_OUTPUT_H

#include "cli/support/text.h"

enum status { STATUS_DONE, STATUS_NO, STATUS_USAGE, STATUS_REFUSED, STATUS_FAILED };

enum form { FORM_PIPED, FORM_TERMINAL, FORM_JSON };

/* What waits to go to standard output. */
extern struct text *out;

void output_open(bool json);
enum form output_form(void);
size_t terminal_width(int fd);
size_t terminal_height(int fd);
/* Whether `fd` is a terminal that understands escape codes. */
bool terminal_is_capable(int fd);
/* Unlike write_all(), it waits on a non-blocking descriptor and fails on a signal. Sets errno. */
bool write_whole(int fd, const void *bytes, size_t size);

/* Each is false once standard output takes no more, and then the command should end. */
bool output_flush(void);
bool output_flush_if_full(void);
void print_json(const cJSON *value);

/* Escaped, wrapped and ended, from `column` on. A line feed in a message starts a line only if two
 * spaces follow it. */
void add_message(struct text *text, const char *message, size_t column, size_t width);
PRINTF_LIKE(1) void notice(const char *format, ...);
void print_notices(const cJSON *notices);
/* A line that only a person at a terminal needs. */
void remark(const char *line);

/* Prints a failure without ending. `data`, which may be NULL, goes into the JSON form. */
void print_failure(int code, const char *message, const cJSON *data);
/* The exit status for an enum pack_code, or for one of JSON-RPC's own codes. */
int status_of(int code);
PRINTF_LIKE(2) _Noreturn void fail(int code, const char *format, ...);
_Noreturn void fail_with(const pack_error *error);
/* For memory_on_failure(). It allocates nothing. */
int print_out_of_memory(void);
/* Flushes, releases everything and exits. A failed write makes it STATUS_FAILED. */
_Noreturn void finish(int status);

#endif
