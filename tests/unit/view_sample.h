/* A few packs of every form in a temporary folder, and views of them made with no packd. */
#ifndef TESTS_VIEW_SAMPLE_H
#define TESTS_VIEW_SAMPLE_H

#include "daemon/publish/view/publisher.h"

struct view_sample {
	struct report report; /* its arena owns everything, the folder too */
	const char *folder;
	pack_array packs;
	struct view_publisher *publisher;
	const struct snapshot *snapshot; /* the last that was published */
	struct view_image table, order, changes;
	bool takes_changes;
};

struct view_sample *sample_create(struct arena *arena);
void sample_write(struct view_sample *sample, const char *path, const void *bytes, size_t size);
/* Publishes `packs` as a catalog, with all of them loaded in that order. */
void sample_publish(struct view_sample *sample, const pack_array *packs, uint64_t epoch);
/* Edits t.a, and publishes that as changes. */
void sample_amend(struct view_sample *sample);
/* A copy of a published image's bytes. */
struct buffer *sample_image(struct view_sample *sample, const struct view_image *image);
/* Releases `view` with the arena, and returns it. */
pack_view *arena_own_view(struct arena *arena, pack_view *view);
/* A view of any bytes. */
pack_view *sample_view(const struct buffer *table, const struct buffer *order, pack_error *error);
pack_view *sample_view_changed(pack_view *view, const struct buffer *changes, pack_error *error);

/* What a tour of a view has met. */
struct tour {
	const pack_view *view;
	const char *folder; /* nothing outside it is opened */
	struct buffer answers;
	pack_error error; /* the first */
};

/* Calls every function of the view. */
void sample_tour(struct tour *tour);

#endif
