/* The packs that were stale when a client's views or streams read them, so that it can tell whether
 * packd knows: links, backups and other machines change files without an event. Any thread may use
 * a log. It is reference-counted, because views and streams outlive their client. */
#ifndef VIEW_STALE_H
#define VIEW_STALE_H

#include "libpack/pack.h"

struct stale_log;

struct stale_log *stale_log_create(void); /* NULL if out of memory */
/* These three accept NULL. */
struct stale_log *stale_log_retain(struct stale_log *log);
void stale_log_release(struct stale_log *log);
void stale_log_add(struct stale_log *log, uint64_t revision);

/* How many revisions have been added. It wraps around. */
unsigned stale_log_position(const struct stale_log *log);
/* Whether `view` still has a revision that was added to its log between two positions. */
bool view_has_stale(const pack_view *view, unsigned start, unsigned end);

#endif
