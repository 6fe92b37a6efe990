#include "tests/unit/view_sample.h"

#include "daemon/index/catalog/scan_path.h"
#include "daemon/publish/view/build.h"
#include "libpack/view/create.h"
#include "libpack/view/view.h"
#include "tests/unit/zip_maker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void require(bool condition)
{
	if (!condition)
		abort();
}

void sample_write(struct view_sample *sample, const char *path, const void *bytes, size_t size)
{
	char *whole = arena_path(sample->report.arena, sample->folder, path);
	char *slash = strrchr(whole, '/');
	*slash = '\0';
	require(make_folders(whole, 0700));
	*slash = '/';
	const int fd = open(whole, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	require(fd >= 0 && write_all(fd, bytes, size) && close(fd) == 0);
}

static void write_packs(struct view_sample *sample)
{
	static const char info[] = "alias: feature.x\nimportPath <modules, /packs/t.b/gfx>\n"
				   "asset model.m {\n path: gfx/shared.png\n}\n";
	static const char *const paths[] = { "Info", "gfx/Shared.png", "modules/gui.ds",
		                             "modules/Café/__init__.de" };
	struct zip_maker inner = { 0 }, outer = { 0 };
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		sample_write(sample, arena_path(sample->report.arena, "t.a.pack", paths[i]), info,
		             strlen(info));
		zip_maker_add(&inner, paths[i], info, strlen(info), ZIP_DEFLATED);
		zip_maker_add(&outer, paths[i], info, strlen(info), ZIP_STORED);
	}
	struct buffer nested = zip_maker_finish(&inner, "");
	zip_maker_add(&outer, "stored.pack", nested.data, nested.length, ZIP_STORED);
	zip_maker_add(&outer, "deflated.pack", nested.data, nested.length, ZIP_DEFLATED);
	struct buffer zip = zip_maker_finish(&outer, "");
	sample_write(sample, "t.b.pack", zip.data, zip.length);
	buffer_free(&nested);
	buffer_free(&zip);
}

static void remove_sample(void *context)
{
	const struct view_sample *sample = context;
	view_publisher_free(sample->publisher);
	require(remove_tree(AT_FDCWD, sample->folder));
}

struct view_sample *sample_create(struct arena *arena)
{
	struct view_sample *sample = NEW(arena, struct view_sample);
	sample->report.arena = arena;
	sample->folder = mkdtemp(arena_path(arena, os_temporary_folder(), "view-XXXXXX"));
	sample->publisher = view_publisher_create();
	require(sample->folder && sample->publisher);
	arena_defer(arena, remove_sample, sample);
	write_packs(sample);
	text_list warnings = { 0 };
	require(scan_folder(sample->folder, 0, &sample->packs, &warnings, &sample->report));
	LIST_SORT(&sample->packs, compare_packs);
	sample_publish(sample, &sample->packs, 0);
	return sample;
}

void sample_publish(struct view_sample *sample, const pack_array *packs, uint64_t epoch)
{
	struct arena *arena = sample->report.arena;
	const struct config config = { 0 };
	const pack_array none = { 0 };
	struct catalog *catalog = catalog_create(NULL, &none, packs, &config);
	catalog->epoch = epoch;
	struct state state = { 0 };
	LIST_EACH (pack, packs)
		LIST_ADD(arena, &state.members,
		         (struct member){ .id = (*pack)->id,
		                          .version = (*pack)->version_text,
		                          .source = (*pack)->site.path });
	sample->snapshot = arena_own_snapshot(arena, snapshot_create(catalog, &state, &state));
	catalog_release(catalog);
	require(view_publish(sample->publisher, sample->snapshot, &sample->table, &sample->order,
	                     sample->takes_changes ? &sample->changes : NULL, &sample->report));
}

void sample_amend(struct view_sample *sample)
{
	const char *path = sample->packs.at[0]->site.path;
	pack_array again = { 0 };
	sample_write(sample, "t.a.pack/modules/Added.ds", "new", 3);
	sample_write(sample, "t.a.pack/modules/gui.ds", "saved", 5);
	require(unlink(arena_path(sample->report.arena, path, "gfx/Shared.png")) == 0 &&
	        scan_pack(path, NULL, &again, &sample->report));
	sample->packs.at[0] = again.at[0];
	sample->takes_changes = true;
	sample_publish(sample, &sample->packs, 0);
	require(sample->changes.serial != 0);
}

struct buffer *sample_image(struct view_sample *sample, const struct view_image *image)
{
	struct buffer *bytes = arena_buffer(sample->report.arena);
	struct stat status;
	require(fstat(image->fd, &status) == 0 && buffer_reserve(bytes, status.st_size) &&
	        read_at(image->fd, bytes->data, status.st_size, 0) == status.st_size);
	buffer_truncate(bytes, status.st_size);
	return bytes;
}

static void release_view(void *view)
{
	pack_view_release(view);
}

pack_view *arena_own_view(struct arena *arena, pack_view *view)
{
	arena_defer(arena, release_view, view);
	return view;
}

static int sealed(const struct buffer *bytes)
{
	struct os_memory_file file;
	require(os_memory_file_create(&file, "sample") &&
	        image_write(file.fd, bytes->data, bytes->length, 0) && os_memory_file_seal(&file));
	return file.fd;
}

pack_view *sample_view(const struct buffer *table, const struct buffer *order, pack_error *error)
{
	return view_create(NULL, sealed(table), sealed(order), error);
}

pack_view *sample_view_changed(pack_view *view, const struct buffer *changes, pack_error *error)
{
	return view_with_changes(view, sealed(changes), error);
}

static bool note(struct tour *tour, const char *text)
{
	buffer_printf(&tour->answers, "%s\n", text ? text : "-");
	return true;
}

static void note_outcome(struct tour *tour, bool ok, const pack_error *error)
{
	if (!ok && !tour->error.code)
		tour->error = *error;
}

static bool may_read(const struct tour *tour, const pack_entry *entry)
{
	if (tour->view->frozen)
		return entry->size < 100000;
	const struct view_pack *part = part_of(tour->view, entry->pack);
	const char *path = part_text(tour->view, part, part->disk_path);
	return entry->size < 100000 && strncmp(path, tour->folder, strlen(tour->folder)) == 0 &&
	       path[strlen(tour->folder)] == '/' && !strstr(path, "..") &&
	       !strstr(entry_disk_path(tour->view, entry), "..");
}

static bool note_entry(void *context, const pack_entry *entry)
{
	struct tour *tour = context;
	return note(tour, pack_entry_id(tour->view, entry)) &&
	       note(tour, pack_entry_path(tour->view, entry));
}

static bool note_bytes(void *context, const pack_entry *entry)
{
	struct tour *tour = context;
	note_entry(tour, pack_lookup_relative(tour->view, entry, "../Info"));
	if (!may_read(tour, entry))
		return true;
	pack_error error;
	char *bytes = pack_read(tour->view, entry, NULL, &error), part[16] = "";
	note_outcome(tour, bytes, &error);
	note(tour, bytes);
	pack_free(bytes);
	pack_stream *stream = pack_stream_open(tour->view, entry, &error);
	note_outcome(tour,
	             stream && pack_stream_seek(stream, 3, &error) &&
	                     pack_stream_read(stream, part, sizeof part - 1, &error) >= 0,
	             &error);
	pack_stream_close(stream);
	note(tour, part);
	memset(part, 0, sizeof part);
	note_outcome(tour, pack_read_at(tour->view, entry, 2, part, sizeof part - 1, &error) >= 0,
	             &error);
	/* Where a file is differs between views that agree, so these only have to end well. */
	uint64_t offset;
	close_quietly(pack_entry_fd(tour->view, entry, &offset, NULL));
	pack_free(pack_entry_real_path(tour->view, entry, NULL));
	return note(tour, part);
}

static bool note_named(void *tour, const char *name, const pack_entry *entry)
{
	return note(tour, name) && note_entry(tour, entry);
}

static bool note_change(void *tour, const char *path, const pack_entry *before,
                        const pack_entry *after)
{
	return note(tour, before ? "changed" : "came") && note_named(tour, path, after);
}

static bool note_override(void *tour, const char *name, const char *const *ids, size_t count)
{
	while (count)
		note(tour, ids[--count]);
	return note(tour, name);
}

static bool note_name(void *context, const char *name, const char *id)
{
	struct tour *tour = context;
	const pack_view *view = tour->view;
	const char *key;
	for (size_t i = 0; i < 20 && (key = pack_meta_key(view, name, i)); i++) {
		note(tour,
		     pack_meta_is_script(view, name, key) ? "$" : pack_meta(view, name, key, 0));
		note_entry(tour, pack_meta_file(view, name, key));
	}
	return note(tour, id) &&
	       note(tour, pack_revision(view, name) ? pack_provider(view, name) : "");
}

void sample_tour(struct tour *tour)
{
	const pack_view *view = tour->view;
	pack_error error;
	for (size_t i = 0; pack_loaded(view, i); i++)
		note(tour, pack_loaded(view, i));
	note_entry(tour, pack_lookup(view, "GFX/shared.png"));
	note_entry(tour, pack_lookup(view, "/packs/t.b/absent"));
	note_entry(tour, pack_module(view, "gui", NULL));
	pack_status status;
	note_outcome(tour, pack_stat(view, "modules/CAFÉ", &status, &error), &error);
	note_outcome(tour, pack_stat(view, "/packs/t.b.deflated/gfx", &status, &error), &error);
	note_outcome(tour, pack_stat(view, "gfx/shared.png", &status, &error), &error);
	note_outcome(tour, pack_view_check(view, &error), &error);
	note_outcome(tour, pack_find(view, "*", 0, note_bytes, tour, &error), &error);
	note_outcome(
		tour,
		pack_find(view, "/packs/t.*/**/CAFÉ/*", PACK_WINNERS, note_entry, tour, &error),
		&error);
	note_outcome(tour,
	             pack_find(view, "modules/gui.ds", PACK_LITERAL, note_entry, tour, &error),
	             &error);
	note_outcome(tour, pack_list(view, "modules", note_named, tour, &error), &error);
	note_outcome(tour, pack_list(view, "/packs/t.a", note_named, tour, &error), &error);
	note_outcome(tour, pack_names(view, NULL, note_name, tour, &error), &error);
	note_outcome(tour, pack_overrides(view, note_override, tour, &error), &error);
	note_outcome(tour, pack_view_diff(NULL, view, note_change, tour, &error), &error);
	note_outcome(tour, pack_modules(view, NULL, note_named, tour, &error), &error);
}
