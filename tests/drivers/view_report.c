/* Prints all that a view answers, but for times, revisions and how files are stored. Each line of
 * input names a frozen file, or is empty for packd's view. A report ends with a line ".". */
#include "libpack/pack.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_SIZE = 8192 };

static pack_view *view;
static pack_error error;

static void print_outcome(const char *call, bool ok)
{
	printf("%s: %d\n", call, ok ? PACK_OK : error.code);
}

static bool print_entry(void *label, const pack_entry *entry)
{
	printf("%s: %s %s %" PRIu64 "\n", (const char *)label,
	       entry ? pack_entry_id(view, entry) : "-", entry ? pack_entry_path(view, entry) : "-",
	       pack_entry_size(view, entry));
	return true;
}

static void print_bytes(const char *call, const unsigned char *bytes, int64_t size)
{
	uint32_t sum = 0;
	for (int64_t i = 0; i < size; i++)
		sum = sum * 31 + bytes[i];
	printf("%s: %" PRId64 " bytes, %08" PRIx32 "\n", call, size, sum);
}

/* Only a compressed file may be refused, and then it is read as usual. */
static int64_t read_by_descriptor(const pack_status *status, unsigned char *bytes)
{
	uint64_t offset;
	const int fd = pack_entry_fd(view, status->entry, &offset, &error);
	if (fd < 0)
		return status->is_compressed
		               ? pack_read_at(view, status->entry, 0, bytes, status->size, &error)
		               : -1;
	const int64_t got = pread(fd, bytes, status->size, (off_t)offset);
	return close(fd) == 0 ? got : -1;
}

static void print_reads(const pack_status *status)
{
	size_t size;
	unsigned char *bytes = pack_read(view, status->entry, &size, &error);
	print_outcome("read", bytes);
	if (!bytes)
		return;
	print_bytes("whole", bytes, (int64_t)size);
	print_bytes("part", bytes,
	            pack_read_at(view, status->entry, size / 3, bytes, size / 2, &error));
	print_bytes("descriptor", bytes, read_by_descriptor(status, bytes));
	pack_stream *stream = pack_stream_open(view, status->entry, &error);
	for (size_t part = 1; stream && part <= 3; part++) {
		print_outcome("seek", pack_stream_seek(stream, size / part, &error));
		print_bytes("stream", bytes, pack_stream_read(stream, bytes, size, &error));
	}
	pack_stream_close(stream);
	pack_free(bytes);
}

static void print_path(const char *path, bool reads)
{
	pack_status status;
	char capitals[PATH_SIZE];
	snprintf(capitals, sizeof capitals, "%s", path);
	for (char *c = capitals; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	print_entry(capitals, pack_lookup(view, capitals));
	print_outcome(path, pack_stat(view, path, &status, &error));
	printf("folder %d, executable %d\n", status.is_folder, status.is_executable);
	print_entry("relative", pack_lookup_relative(view, status.entry, "../Info"));
	print_outcome("owners", pack_find(view, path, PACK_LITERAL, print_entry, "owner", &error));
	if (status.entry && reads)
		print_reads(&status);
}

static bool print_tree(void *folder, const char *name, const pack_entry *entry)
{
	char path[PATH_SIZE];
	snprintf(path, sizeof path, "%s%s%s", (char *)folder, *(char *)folder ? "/" : "", name);
	print_entry(path, entry);
	print_path(path, entry != NULL);
	if (!entry)
		print_outcome("list", pack_list(view, path, print_tree, path, &error));
	return true;
}

static bool print_name(void *context, const char *name, const char *id)
{
	const char *key, *item;
	(void)context;
	printf("name: %s %s %s %d\n", name, id, pack_provider(view, name),
	       pack_revision(view, name) != 0);
	for (size_t i = 0; (key = pack_meta_key(view, name, i)); i++) {
		for (size_t k = 0; (item = pack_meta(view, name, key, k)); k++)
			printf("meta: %s %d %s\n", key, pack_meta_is_script(view, name, key), item);
		print_entry("meta file", pack_meta_file(view, name, key));
	}
	return true;
}

static bool print_override(void *context, const char *name, const char *const *ids, size_t count)
{
	(void)context;
	for (size_t i = 0; i < count; i++)
		printf("override: %s %s\n", name, ids[i]);
	return true;
}

static bool print_module(void *suffixes, const char *name, const pack_entry *entry)
{
	printf("module: %s\n", name);
	return print_entry("listed", entry) &&
	       print_entry("found", pack_module(view, name, suffixes));
}

static bool print_change(void *earlier, const char *path, const pack_entry *before,
                         const pack_entry *after)
{
	printf("change: %s from %s, revised %d\n", path,
	       before ? pack_entry_id(earlier, before) : "-",
	       pack_entry_revision(earlier, before) != pack_entry_revision(view, after) &&
	               pack_entry_size(earlier, before) != pack_entry_size(view, after));
	return print_entry("to", after);
}

static void report(pack_view *earlier)
{
	static const char *const globs[] = { "*", "*.PNG", "gfx/**", "/packs/*/?*/*", "absent" };
	static const char *const absent[] = { "absent", "gfx/absent.png", "/packs/absent/x",
		                              "Info" };
	static const char *suffixes[] = { ".txt", NULL };
	print_outcome("check", pack_view_check(view, &error));
	for (size_t i = 0; pack_loaded(view, i); i++)
		printf("loaded: %s\n", pack_loaded(view, i));
	print_outcome("list", pack_list(view, "", print_tree, "", &error));
	print_outcome("list", pack_list(view, "/packs", print_tree, "/packs", &error));
	for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
		print_path(absent[i], true);
	for (size_t i = 0; i < sizeof globs / sizeof *globs; i++)
		for (unsigned flags = 0; flags <= PACK_WINNERS; flags++)
			print_outcome(globs[i], pack_find(view, globs[i], flags, print_entry,
			                                  "match", &error));
	print_outcome("names", pack_names(view, NULL, print_name, NULL, &error));
	print_outcome("overrides", pack_overrides(view, print_override, NULL, &error));
	print_outcome("modules", pack_modules(view, NULL, print_module, NULL, &error));
	print_outcome("modules", pack_modules(view, suffixes, print_module, suffixes, &error));
	print_outcome("diff", pack_view_diff(earlier, view, print_change, earlier, &error));
}

int main(void)
{
	pack_client *client = NULL;
	for (char line[PATH_SIZE]; fgets(line, sizeof line, stdin);) {
		pack_view *earlier = view;
		line[strcspn(line, "\n")] = '\0';
		if (!*line && !client)
			client = pack_connect(NULL, &error);
		view = *line    ? pack_view_open(line, &error)
		       : client ? pack_view_acquire(client, &error)
		                : NULL;
		if (view)
			report(earlier);
		else
			printf("error %d: %s\n", error.code, error.message);
		pack_view_release(earlier);
		puts(".");
		fflush(stdout);
	}
	pack_view_release(view);
	pack_close(client);
	return 0;
}
