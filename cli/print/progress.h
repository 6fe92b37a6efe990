/* A progress bar on standard error, if that is a terminal. */
#ifndef PRINT_PROGRESS_H
#define PRINT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* For pack_options. */
void progress_show(void *context, const char *task, uint64_t done, uint64_t total);
void progress_clear(void);
/* The same for a bar that another process may have shown. */
void progress_erase(void);
/* For packctl's own work, which began at that clock_ms(): whether to show its progress now. */
bool progress_is_due(int64_t start_ms);

#endif
