/* A progress bar on standard error, if that is a terminal. */
#ifndef PRINT_PROGRESS_H
#define PRINT_PROGRESS_H

#include <stdint.h>

/* For pack_options. */
void progress_show(void *context, const char *task, uint64_t done, uint64_t total);
void progress_clear(void);

#endif
