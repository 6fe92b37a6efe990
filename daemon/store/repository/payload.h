/* A pack or mod as the one file that is published, and back in the form that its game reads. */
#ifndef REPOSITORY_PAYLOAD_H
#define REPOSITORY_PAYLOAD_H

#include "daemon/store/archive/folder_zip.h"
#include "daemon/store/repository/format/index.h"
#include "daemon/store/repository/job.h"

/* Its name and format, but not yet its bytes. `packs` is a pack, then those nested in it. */
struct index_file payload_describe(struct arena *arena, const pack_array *packs,
                                   const char *version);
/* A folder is zipped, and a file copied. */
bool payload_write(const pack_array *packs, enum clutter_policy clutter, const struct staged *to,
                   struct report *report);
/* What is installed: `bytes` itself, or a folder that lasts as long as the job. NULL on failure. */
const struct staged *payload_open(const struct repo_job *job, const struct index_file *file,
                                  const struct staged *bytes, struct report *report);
/* Reads that as it will be read under its name. */
bool payload_scan(const struct index_file *file, const struct staged *opened, pack_array *packs,
                  struct report *report);
/* Refuses a format that the workspace would not read. */
bool payload_suits(const struct index_entry *entry, unsigned formats, struct report *report);

#endif
