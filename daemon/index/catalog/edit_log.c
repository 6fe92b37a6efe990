#include "daemon/index/catalog/edit_log.h"

#include "daemon/support/parallel.h"

#include <stdlib.h>

/* A reader that is further behind learns only which packs were edited. */
enum { EDITS_KEPT = 16384 };

struct logged_edit {
	struct edit edit;
	char texts[];
};

struct edit_log {
	pthread_mutex_t lock;
	uint64_t count, published;
	struct logged_edit *ring[EDITS_KEPT]; /* by number */
};

struct edit_log *edit_log_create(void)
{
	struct edit_log *log = calloc(1, sizeof *log);
	if (log)
		log->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	return log;
}

void edit_log_free(struct edit_log *log)
{
	if (!log)
		return;
	for (size_t i = 0; i < EDITS_KEPT && i <= log->count; i++)
		free(log->ring[i]);
	pthread_mutex_destroy(&log->lock);
	free(log);
}

/* Saving a file once gives several reports. */
static bool repeats_last(const struct edit_log *log, const struct edit *edit)
{
	if (log->count == log->published)
		return false;
	const struct edit *last = &log->ring[log->count % EDITS_KEPT]->edit;
	return last->lineage == edit->lineage && last->is_folder == edit->is_folder &&
	       strcmp(last->path, edit->path) == 0;
}

bool edit_log_add(struct edit_log *log, const struct pack *pack, const char *path, bool is_folder)
{
	const struct edit edit = { pack->lineage, pack->id.text, path, is_folder };
	if (repeats_last(log, &edit))
		return true;
	struct logged_edit *logged = malloc(sizeof *logged + strlen(edit.id) + strlen(path) + 2);
	if (!logged)
		return false;
	char *own_path = stpcpy(logged->texts, edit.id) + 1;
	stpcpy(own_path, path);
	logged->edit = (struct edit){ edit.lineage, logged->texts, own_path, is_folder };
	pthread_mutex_lock(&log->lock);
	struct logged_edit **slot = &log->ring[++log->count % EDITS_KEPT];
	free(*slot);
	*slot = logged;
	((struct pack *)pack)->last_edit = log->count;
	pthread_mutex_unlock(&log->lock);
	return true;
}

uint64_t edit_log_count(const struct edit_log *log)
{
	return log->count;
}

uint64_t edit_log_publish(struct edit_log *log)
{
	return log->published = log->count;
}

struct edit_reader {
	struct arena *arena;
	const struct catalog *catalog;
	uint64_t seen;
	edit_list edits;
};

static void add_edited_packs(struct edit_reader *reader)
{
	for (size_t i = 0; i < reader->catalog->packs.count; i++) {
		const struct pack *pack = reader->catalog->packs.at[i];
		if (pack_unpatched(pack)->last_edit > reader->seen)
			LIST_ADD(reader->arena, &reader->edits,
			         (struct edit){ pack->lineage, pack->id.text, "", true });
	}
}

static void copy_edits(void *context)
{
	struct edit_reader *reader = context;
	const struct edit_log *log = reader->catalog->edit_log;
	if (log->count - reader->seen > EDITS_KEPT) {
		add_edited_packs(reader);
		return;
	}
	for (uint64_t number = reader->seen + 1; number <= reader->catalog->edit_count; number++) {
		struct edit edit = log->ring[number % EDITS_KEPT]->edit;
		edit.id = arena_text(reader->arena, edit.id);
		edit.path = arena_text(reader->arena, edit.path);
		LIST_ADD(reader->arena, &reader->edits, edit);
	}
}

edit_list catalog_edits(struct arena *arena, const struct catalog *catalog, uint64_t seen)
{
	struct edit_reader reader = { arena, catalog, seen, { 0 } };
	if (catalog->edit_count > seen)
		run_locked(&catalog->edit_log->lock, copy_edits, &reader);
	return reader.edits;
}
