/* A plugin host that takes one command a line, says what happens, and ends each answer with ".".
 * With an argument, that is the size that it states for its options. */
#include "libpack/plugin.h"
#include "tests/faults/starve.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS = 16, LINE_SIZE = 512 };

typedef const char *class_fn(void);
static const char class_signature[] = "const char *(void)";

static pack_client *client;
static pack_plugins *plugins;
static pack_type *types[2];
static pack_error error;
static void *objects[MOST_OBJECTS];
static size_t object_count;
static pack_plugin *kept_plugin;
static class_fn *kept_class;

static void report(bool ok)
{
	if (!ok)
		printf("error %d\n", error.code);
}

static void say(void *prefix, const char *text)
{
	printf("%s %s\n", (const char *)prefix, text);
}

static void update(void *context, const char *argument)
{
	(void)context, (void)argument;
	report(pack_plugins_update(plugins, &error));
}

static void call_class(void *context, const char *name)
{
	(void)context;
	pack_function *function = pack_plugins_class(plugins, name, class_signature, NULL, &error);
	report(function);
	if (function)
		say("class of", ((class_fn *)function)());
}

static void call_imp(void *context, const char *pack)
{
	(void)pack;
	call_class(context, "imp");
}

static void keep_class(void *context, const char *name)
{
	(void)context;
	kept_class = (class_fn *)pack_plugins_class(plugins, name, class_signature, &kept_plugin,
	                                            &error);
	report(kept_class);
}

static void call_kept(void *context, const char *argument)
{
	(void)context, (void)argument;
	printf("%s %s\n", kept_class(), pack_plugin_id(kept_plugin));
}

static void release_kept(void *context, const char *argument)
{
	(void)context, (void)argument;
	pack_plugin_release(kept_plugin);
	kept_plugin = NULL;
}

static void new_object(void *context, const char *argument)
{
	(void)context, (void)argument;
	void *object = object_count < MOST_OBJECTS ? pack_object_new(types[0], &error) : NULL;
	report(object);
	if (object)
		objects[object_count++] = object;
}

static void free_object(void *context, const char *argument)
{
	(void)context, (void)argument;
	if (object_count)
		pack_object_free(objects[--object_count]);
}

static bool print_plugin(void *context, pack_plugin *plugin)
{
	(void)context;
	return puts(pack_plugin_id(plugin)) >= 0;
}

static void list_open(void *context, const char *argument)
{
	(void)context, (void)argument;
	pack_plugins_each(plugins, print_plugin, NULL);
}

static void destroy(void *context, const char *argument)
{
	(void)context, (void)argument;
	pack_plugins_destroy(plugins);
	plugins = NULL;
}

static void note_event(void *changed, const pack_event *event)
{
	(void)event;
	*(bool *)changed = true;
}

/* As a game's loop would: waits for an event, and then updates. */
static void follow(void *context, const char *argument)
{
	(void)context, (void)argument;
	bool changed = false;
	pack_observer *observer = pack_observe(client, NULL, 0, note_event, &changed, &error);
	struct pollfd events = { .fd = pack_event_fd(client, &error), .events = POLLIN };
	puts("following");
	bool ok = observer && events.fd >= 0;
	while (ok && !changed)
		ok = poll(&events, 1, -1) > 0 && pack_dispatch(client, &error);
	report(ok && pack_plugins_update(plugins, &error));
	pack_unobserve(observer);
}

static void starve(void *context, const char *nth)
{
	(void)context;
	starve_at(strtoul(nth, NULL, 10));
}

static void feed(void *context, const char *argument)
{
	(void)context, (void)argument;
	puts(starve_end() ? "starved" : "fed");
}

static void load_script(void *context, const pack_view *view, const pack_entry *script)
{
	(void)context;
	printf("script %s of %s\n", pack_entry_path(view, script), pack_entry_id(view, script));
}

static void unload_script(void *context, const char *id)
{
	(void)context;
	say("script ends of", id);
}

static const struct {
	const char *name;
	void (*run)(void *context, const char *argument);
} commands[] = {
	{ "update", update },    { "class", call_class },     { "keep", keep_class },
	{ "call", call_kept },   { "release", release_kept }, { "new", new_object },
	{ "free", free_object }, { "open", list_open },       { "destroy", destroy },
	{ "follow", follow },    { "starve", starve },        { "feed", feed },
};

static const pack_import imports[] = {
	{ "say", "void(const char *)", (pack_function *)say, "host says" },
	{ "spawn", "void(const char *)", (pack_function *)call_class, NULL },
	{ "hello", PACK_ACTION, (pack_function *)say, "host hello" },
	{ "announce", PACK_ACTION, (pack_function *)say, "host announces" },
	{ "spawn_imp", PACK_ACTION, (pack_function *)call_imp, NULL },
	{ "new_object", PACK_ACTION, (pack_function *)new_object, NULL },
	{ "update", PACK_ACTION, (pack_function *)update, NULL },
	{ NULL, NULL, NULL, NULL },
};

static void obey(char *line)
{
	line[strcspn(line, "\n")] = '\0';
	const char *name = strsep(&line, " ");
	size_t i = 0;
	while (strcmp(commands[i].name, name) != 0)
		if (++i == sizeof commands / sizeof *commands)
			abort();
	commands[i].run(NULL, line ? line : "");
	puts(".");
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	const pack_extension thing = { .size = sizeof thing, .id = "thing", .data_size = 4 };
	const struct {
		pack_plugins_options known;
		const char *later_field;
	} options = { { argc > 1 ? strtoul(argv[1], NULL, 10) : sizeof options, imports, types,
		        "warning:", say, load_script, unload_script },
		      "of a later libpack" };
	types[0] = pack_type_create(&thing, &error);
	client = types[0] ? pack_connect(NULL, &error) : NULL;
	plugins = client ? pack_plugins_create(client, &options.known, &error) : NULL;
	const bool started = plugins != NULL;
	if (!started)
		fprintf(stderr, "%s\n", error.message);
	for (char line[LINE_SIZE]; started && fgets(line, sizeof line, stdin);)
		obey(line);
	while (object_count)
		free_object(NULL, "");
	pack_plugin_release(kept_plugin);
	pack_plugins_destroy(plugins);
	pack_type_destroy(types[0]);
	pack_close(client);
	return started ? EXIT_SUCCESS : EXIT_FAILURE;
}
