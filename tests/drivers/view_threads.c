/* Many threads on one view, and on views of their own, while the order changes under them.
 *
 *   view_threads SPEC    loads and unloads SPEC meanwhile
 *
 * Every file must hold its pack's id and its own path, joined by ':', over and over. */
#include "libpack/pack.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, ROUNDS = 6, CHANGES = 20 };

static pack_client *client;
static pack_view *shared;

struct pass {
	const pack_view *view;
	size_t files;
};

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "view_threads: %s\n", what);
		exit(1);
	}
}

static void check_stream(const pack_view *view, const pack_entry *entry, const char *whole,
                         size_t size)
{
	char part[64];
	pack_error error = { 0 };
	pack_stream *stream = pack_stream_open(view, entry, &error);
	require(stream && pack_stream_seek(stream, size / 2, &error), error.message);
	const int64_t got = pack_stream_read(stream, part, sizeof part, &error);
	require(got > 0 && memcmp(part, whole + size / 2, (size_t)got) == 0, "a stream differs");
	pack_stream_close(stream);
	require(pack_read_at(view, entry, size / 2, part, sizeof part, &error) == got &&
	                memcmp(part, whole + size / 2, (size_t)got) == 0,
	        "a part differs");
}

static bool check_winner(void *context, const pack_entry *entry)
{
	struct pass *pass = context;
	const char *path = pack_entry_path(pass->view, entry);
	require(pack_lookup(pass->view, path) == entry, "a lookup disagrees with a search");
	char expected[256];
	const int length = snprintf(expected, sizeof expected, "%s:%s",
	                            pack_entry_id(pass->view, entry), path);
	pack_error error = { 0 };
	size_t size;
	char *bytes = pack_read(pass->view, entry, &size, &error);
	require(bytes != NULL, error.message);
	require(strncmp(bytes, expected, (size_t)length) == 0, "a file has another's bytes");
	check_stream(pass->view, entry, bytes, size);
	pack_free(bytes);
	pass->files++;
	return true;
}

static size_t check_view(const pack_view *view)
{
	struct pass pass = { view, 0 };
	pack_error error = { 0 };
	require(pack_find(view, "*", PACK_WINNERS, check_winner, &pass, &error), error.message);
	return pass.files;
}

static void *work(void *files)
{
	for (int round = 0; round < ROUNDS; round++) {
		*(size_t *)files += check_view(shared);
		pack_error error = { 0 };
		pack_view *own = pack_view_acquire(client, &error);
		require(own != NULL, error.message);
		check_view(own);
		pack_view_release(own);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pack_error error = { 0 };
	require(argc == 2, "usage: view_threads SPEC");
	client = pack_connect(NULL, &error);
	shared = client ? pack_view_acquire(client, &error) : NULL;
	require(shared != NULL, error.message);
	pthread_t threads[THREADS];
	size_t files[THREADS] = { 0 };
	for (int i = 0; i < THREADS; i++)
		require(pthread_create(&threads[i], NULL, work, &files[i]) == 0, "no thread");
	for (int i = 0; i < CHANGES; i++)
		require(pack_load(client, argv[1], 0, &error) &&
		                pack_unload(client, argv[1], 0, &error),
		        error.message);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		printf("%zu\n", files[i] / ROUNDS);
	}
	pack_view_release(shared);
	pack_close(client);
	return 0;
}
