/* Saved files, as a running game takes them up. See saving.py for the workloads. */
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <libpack/pack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum way { IN_PLACE, BY_RENAME, REMOVED, ADDED_AGAIN, WAYS };

struct expected {
	const char *path;
	size_t count;
};

static void write_file(const char *path, const char *text)
{
	const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	REQUIRE(write(file, text, strlen(text)) == (ssize_t)strlen(text) && close(file) == 0);
}

static void save(const char *id, const char *path, enum way way, const char *text)
{
	char whole[256], temporary[sizeof whole + 4];
	snprintf(whole, sizeof whole, "packs/%s.pack/%s", id, path);
	snprintf(temporary, sizeof temporary, "%s.new", whole);
	if (way != REMOVED)
		write_file(way == BY_RENAME ? temporary : whole, text);
	REQUIRE(way != BY_RENAME || rename(temporary, whole) == 0);
	REQUIRE(way != REMOVED || unlink(whole) == 0);
}

static bool count_change(void *context, const char *path, const pack_entry *before,
                         const pack_entry *after)
{
	struct expected *expected = context;
	REQUIRE(strcmp(path, expected->path) == 0 && (before || after));
	return ++expected->count;
}

static bool count_file(void *context, const pack_entry *entry)
{
	return entry && ++((struct expected *)context)->count;
}

/* What has changed; then searches that would sort the pack, and gather the folders of all. */
static void search(const pack_view *before, const pack_view *view, const char *id, const char *path,
                   bool exists)
{
	struct expected changes = { path, 0 }, files = { path, 0 };
	char glob[256];
	pack_status status;
	snprintf(glob, sizeof glob, "/packs/%s/%s*", id, path);
	REQUIRE(pack_view_diff(before, view, count_change, &changes, NULL) && changes.count == 1);
	REQUIRE(pack_find(view, glob, 0, count_file, &files, NULL) && files.count == exists);
	REQUIRE(!pack_stat(view, "absent", &status, NULL));
}

/* Of the pack that has the files in saved.txt, and maybe of one more that has them and is not
 * loaded. The figures are means, so that every compaction counts. */
void packd_save(char **arguments)
{
	const struct lines paths = read_lines("saved.txt");
	const size_t saves = paths.count / 3 * WAYS;
	pack_client *client = pack_connect(NULL, NULL);
	REQUIRE(client);
	pack_change_count(client); /* so packd has an observer to tell */
	pack_view *view = pack_view_acquire(client, NULL);
	double reading = 0, searching = 0;
	for (size_t i = 0; i < saves; i++) {
		const enum way way = (enum way)(i % WAYS);
		const char *path = paths.at[i / WAYS * 3 + (way == ADDED_AGAIN ? REMOVED : way)];
		char text[64];
		snprintf(text, sizeof text, "saved at %.0f", now_ns());
		for (char **id = arguments; *id; id++)
			save(*id, path, way, text);
		const double start = now_ns();
		pack_view *next = pack_view_acquire(client, NULL);
		REQUIRE(next);
		const pack_entry *entry = pack_lookup(next, path);
		char *bytes = entry ? pack_read(next, entry, NULL, NULL) : NULL;
		REQUIRE(way == REMOVED ? !entry : bytes && strcmp(bytes, text) == 0);
		pack_free(bytes);
		const double read = now_ns();
		search(view, next, arguments[0], path, way != REMOVED);
		const double searched = now_ns();
		pack_view_release(view);
		view = next;
		pack_change_count(client);
		reading += read - start + now_ns() - searched;
		searching += searched - read;
	}
	print_figure("us", reading / (double)saves / 1e3);
	print_figure("searched_us", (reading + searching) / (double)saves / 1e3);
}
