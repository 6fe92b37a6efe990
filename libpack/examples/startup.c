/* How an engine starts on libpack. Run it in the checkout, where it finds the sample packs.
 * It is both C and C++. */
#include <libpack/pack.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct engine {
	pack_view *view;
	pack_error error;
};

/* Reads a file, and prints where it came from. `entry` is NULL if the lookup of `name` failed. */
static bool use(struct engine *engine, const char *name, const pack_entry *entry)
{
	if (!entry) {
		snprintf(engine->error.message, sizeof engine->error.message,
		         "no loaded pack has the %s", name);
		return false;
	}
	size_t size;
	void *bytes = pack_read(engine->view, entry, &size, &engine->error);
	if (!bytes)
		return false;
	printf("%s: %s from %s, %zu bytes\n", name, pack_entry_path(engine->view, entry),
	       pack_entry_id(engine->view, entry), size);
	pack_free(bytes);
	return true;
}

static bool use_shaders(void *engine, const pack_entry *entry)
{
	return use((struct engine *)engine, "shaders", entry);
}

static bool load_resources(struct engine *engine)
{
	const pack_view *view = engine->view;
	const char *id;
	for (size_t i = 0; (id = pack_loaded(view, i)); i++)
		printf("pack: %s\n", id);
	/* One named pack's file, whatever other packs hold. */
	if (!use(engine, "help strings",
	         pack_lookup(view, "/packs/net.dengine.base/helpstrings.txt")))
		return false;
	/* Every pack's, in load order, so that later definitions replace earlier ones. A visitor
	 * that stops the search is no failure of pack_find(), so ours sets the error itself. */
	engine->error.code = PACK_OK;
	if (!pack_find(view, "shaders.dei", 0, use_shaders, engine, &engine->error) ||
	    engine->error.code != PACK_OK)
		return false;
	/* These two come from whichever pack is the latest to provide them. */
	return use(engine, "module gui", pack_module(view, "gui", NULL)) &&
	       use(engine, "player model",
	           pack_meta_file(view, "asset.model.thing.player", "path"));
}

int main(void)
{
	/* These are held until pack_close(). They go first, so the user's packs override them. */
	static const char *const init[] = { "net.dengine.stdlib.gui", "net.dengine.base",
		                            "org.example.player", NULL };
	pack_options options;
	memset(&options, 0, sizeof options);
	options.size = sizeof options;
	options.init = init;

	struct engine engine;
	engine.view = NULL;
	pack_client *client = pack_connect(&options, &engine.error);
	/* A subsystem holds its pack while it runs; the user's saved order is not touched. */
	if (client && pack_load(client, "net.dengine.client.renderer", PACK_HOLD, &engine.error))
		engine.view = pack_view_acquire(client, &engine.error);
	const bool ok =
		engine.view && load_resources(&engine) &&
		pack_unload(client, "net.dengine.client.renderer", PACK_HOLD, &engine.error);
	if (!ok)
		fprintf(stderr, "startup: %s\n", engine.error.message);
	pack_view_release(engine.view);
	pack_close(client);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
