/* A workspace's settings. See packd.conf(5). */
#ifndef CATALOG_CONFIG_H
#define CATALOG_CONFIG_H

#include "daemon/index/catalog/repository_config.h"
#include "daemon/index/pack/patch.h"
#include "daemon/support/report.h"

struct config {
	const char *path;  /* of packd.conf; NULL if the workspace is just its roots */
	text_list roots;   /* absolute, with no '/' at the end, each once; they need not exist */
	text_list init;    /* specs */
	text_list exclude; /* folded globs */
	text_list ignore;  /* the same */
	const char *links; /* absolute; NULL if none */
	unsigned formats;  /* a set of those to read, beside .pack */
	bool has_formats;  /* they were chosen, even if none was */
	bool not_for_doomsday;
	repository_configs repositories; /* a folder's path is absolute */
	struct patches patches;
	text_list warnings; /* each starts with its file and line */
};

/* Reads the packd.conf at the absolute `path` into report->arena. An error names file and line. */
bool config_read(const char *path, struct config *config, struct report *report);
struct config config_copy(struct arena *arena, const struct config *config);
/* NULL, with the report failed, if none has that name. */
const struct repository_config *config_repository(const struct config *config, const char *name,
                                                  struct report *report);
/* Whether `exclude` leaves out the file or folder at `path`, which is relative to its root. */
bool config_excludes(const struct config *config, struct arena *scratch, const char *path);

#endif
