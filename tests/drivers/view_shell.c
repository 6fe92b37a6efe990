/* A host that calls the view's functions as its input says: one command a line, with TABs between
 * the words. The answer is rows of words and then "ok", or "error CODE MESSAGE". */
#include "libpack/pack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 8, MOST_VIEWS = 8 };

static pack_client *client;
static pack_view *views[MOST_VIEWS], *view;
static pack_stream *stream;
static pack_error error;
static char *words[MOST_WORDS + 1];

static uint64_t number(const char *text)
{
	return text ? strtoull(text, NULL, 10) : 0;
}

static void print_text(const char *text, char end)
{
	for (; *text; text++) {
		if ((unsigned char)*text < ' ' || *text == '%')
			printf("%%%02x", *text);
		else
			putchar(*text);
	}
	putchar(end);
}

static bool print_if_any(const char *text)
{
	if (text)
		print_text(text, '\n');
	return true;
}

static bool print_bytes(const unsigned char *bytes, size_t size)
{
	printf("bytes %zu\n", size);
	return fwrite(bytes, 1, size, stdout) == size;
}

static bool print_entry(void *context, const pack_entry *entry)
{
	(void)context;
	if (entry) {
		print_text(pack_entry_id(view, entry), '\t');
		print_text(pack_entry_path(view, entry), '\n');
	}
	return true;
}

static bool print_named(void *context, const char *name, const pack_entry *entry)
{
	print_text(name, entry ? '\t' : '\n');
	return print_entry(context, entry);
}

static bool print_override(void *context, const char *name, const char *const *ids, size_t count)
{
	(void)context;
	print_text(name, '\t');
	for (size_t i = 0; i < count; i++)
		print_text(ids[i], i + 1 < count ? '\t' : '\n');
	return true;
}

static bool print_name(void *context, const char *name, const char *id)
{
	return print_override(context, name, &id, 1);
}

static bool use(void)
{
	view = views[number(words[1]) % MOST_VIEWS];
	return view != NULL;
}

/* From the frozen file that follows the slot, if one does. */
static bool acquire(void)
{
	pack_view **slot = &views[number(words[1]) % MOST_VIEWS];
	pack_view_release(*slot);
	*slot = words[2] ? pack_view_open(words[2], &error) : pack_view_acquire(client, &error);
	return use();
}

static bool disconnect(void)
{
	for (size_t i = 0; words[1] && i < MOST_VIEWS; i++) {
		pack_view_release(views[i]);
		views[i] = view = NULL;
	}
	pack_close(client);
	client = NULL;
	return true;
}

static bool read_whole(void)
{
	size_t size;
	unsigned char *bytes = pack_read(view, pack_lookup(view, words[1]), &size, &error);
	const bool ok = bytes && bytes[size] == 0 && print_bytes(bytes, size);
	pack_free(bytes);
	return ok;
}

static bool read_part(void)
{
	const size_t size = (size_t)number(words[3]);
	unsigned char *bytes = malloc(size + 1);
	const int64_t got = bytes ? pack_read_at(view, pack_lookup(view, words[1]),
	                                         number(words[2]), bytes, size, &error)
	                          : -1;
	const bool ok = got >= 0 && print_bytes(bytes, (size_t)got);
	free(bytes);
	return ok;
}

static bool read_by_fd(void)
{
	const pack_entry *entry = pack_lookup(view, words[1]);
	const size_t size = (size_t)pack_entry_size(view, entry);
	uint64_t offset;
	const int fd = pack_entry_fd(view, entry, &offset, &error);
	if (fd < 0)
		return false;
	unsigned char *bytes = malloc(size + 1);
	const bool ok = bytes && pread(fd, bytes, size, (off_t)offset) == (ssize_t)size &&
	                print_bytes(bytes, size);
	free(bytes);
	return close(fd) == 0 && ok;
}

static bool print_real_path(void)
{
	char *path = pack_entry_real_path(view, pack_lookup(view, words[1]), &error);
	const bool ok = path && print_if_any(path);
	pack_free(path);
	return ok;
}

static bool open_stream(void)
{
	pack_stream_close(stream);
	stream = pack_stream_open(view, pack_lookup(view, words[1]), &error);
	return stream != NULL;
}

static bool read_stream(void)
{
	const size_t size = (size_t)number(words[1]);
	unsigned char *bytes = malloc(size + 1);
	const int64_t got = bytes ? pack_stream_read(stream, bytes, size, &error) : -1;
	const bool ok = got >= 0 && print_bytes(bytes, (size_t)got);
	free(bytes);
	return ok;
}

static bool seek_stream(void)
{
	return pack_stream_seek(stream, number(words[1]), &error) &&
	       pack_stream_tell(stream) == number(words[1]);
}

static bool print_list(const char *(*item)(size_t index))
{
	for (size_t i = 0; item(i); i++)
		print_text(item(i), '\n');
	return true;
}

static const char *loaded_item(size_t index)
{
	return pack_loaded(view, index);
}

static const char *meta_item(size_t index)
{
	return words[2] ? pack_meta(view, words[1], words[2], index)
	                : pack_meta_key(view, words[1], index);
}

static bool is(const char *command)
{
	return strcmp(words[0], command) == 0;
}

static bool run_search(void)
{
	const char *const *suffixes = (const char *const *)words + 1;
	if (is("find"))
		return pack_find(view, words[1], (unsigned)number(words[2]), print_entry, NULL,
		                 &error);
	if (is("list"))
		return pack_list(view, words[1], print_named, NULL, &error);
	if (is("names"))
		return pack_names(view, words[1], print_name, NULL, &error);
	if (is("overrides"))
		return pack_overrides(view, print_override, NULL, &error);
	if (is("modules"))
		return pack_modules(view, words[1] ? suffixes : NULL, print_named, NULL, &error);
	if (is("module"))
		return print_entry(NULL,
		                   pack_module(view, words[1], words[2] ? suffixes + 1 : NULL));
	if (!is("check"))
		abort();
	return pack_view_check(view, &error);
}

static bool run_question(void)
{
	if (is("lookup"))
		return print_entry(NULL, pack_lookup(view, words[1]));
	if (is("relative"))
		return print_entry(
			NULL, pack_lookup_relative(view, pack_lookup(view, words[1]), words[2]));
	if (is("size"))
		return printf("%" PRIu64 "\n", pack_entry_size(view, pack_lookup(view, words[1]))) >
		       0;
	if (is("provider"))
		return print_if_any(pack_provider(view, words[1]));
	if (is("revision"))
		return printf("%" PRIu64 "\n", pack_revision(view, words[1])) > 0;
	if (is("loaded"))
		return print_list(loaded_item);
	if (is("meta"))
		return print_list(meta_item);
	if (is("meta_file"))
		return print_entry(NULL, pack_meta_file(view, words[1], words[2]));
	if (is("is_script"))
		return print_if_any(pack_meta_is_script(view, words[1], words[2]) ? "yes" : NULL);
	return run_search();
}

static bool run(void)
{
	static const struct {
		const char *name;
		bool (*run)(void);
	} actions[] = { { "acquire", acquire },  { "use", use },
		        { "close", disconnect }, { "read", read_whole },
		        { "open", open_stream }, { "take", read_stream },
		        { "seek", seek_stream }, { "at", read_part },
		        { "fd", read_by_fd },    { "real", print_real_path } };
	for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
		if (is(actions[i].name))
			return actions[i].run();
	return run_question();
}

int main(void)
{
	client = pack_connect(NULL, &error);
	if (!client) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	char *line = NULL;
	for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
		char *rest = line;
		rest[strcspn(rest, "\n")] = '\0';
		for (size_t i = 0; i < MOST_WORDS; i++)
			words[i] = strsep(&rest, "\t");
		error = (pack_error){ 0 };
		if (run()) {
			puts("ok");
		} else {
			printf("error %d ", error.code);
			print_text(error.message, '\n');
		}
		fflush(stdout);
	}
	free(line);
	pack_stream_close(stream);
	for (size_t i = 0; i < MOST_VIEWS; i++)
		pack_view_release(views[i]);
	pack_close(client);
	return 0;
}
