/* A host for plugins: it spawns classes from the loaded packs, plays one round, and can save its
 * world and load it again. It is both C and C++.
 *
 *     packctl load org.example.drones org.example.armour
 *     arena --save world monster_drone monster_turret
 *     arena --load world
 *
 * With --frozen it takes the packs from a file that `packctl freeze` wrote, and needs no packd.
 */
#include "arena.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CIRCUMFERENCE = 360, NAME_SIZE = 256, SAVED_NUMBERS = 8, EXIT_USAGE = 2 };

/* A world is this, the number of entities, and a record of pack_extension(3) for each. */
static const char world_magic[] = "arena world 1\n";
#define WORLD_HEAD_SIZE (sizeof world_magic - 1 + 4)

static const char usage[] =
	"usage: arena [--frozen FILE] [--load FILE] [--save FILE] [CLASS...]\n"
	"Spawns each class from the loaded packs, and plays one round.\n"
	"  try: packctl load org.example.drones; arena monster_drone monster_turret\n";

struct entity {
	arena_entity shared; /* first: all that plugins know of */
	char class_name[NAME_SIZE];
	pack_plugin *owner; /* keeps the code of `act` mapped; NULL if the class is missing */
	struct entity *next;
};

struct world {
	pack_type *types[2]; /* the entity's, and NULL */
	pack_plugins *plugins;
	struct entity *first, **end;
	uint32_t count;
	pack_error error;
};

static bool fail(struct world *world, const char *subject, const char *cause)
{
	char message[sizeof world->error.message];
	if (snprintf(message, sizeof message, "%s: %s", subject, cause) > 0)
		memcpy(world->error.message, message, sizeof message);
	return false;
}

/* ---- What plugins may call ---- */

static void move_entity(void *context, arena_entity *entity, uint32_t steps)
{
	(void)context;
	entity->position = (entity->position + steps) % CIRCUMFERENCE;
}

static void announce(void *context, const char *pack)
{
	(void)context;
	printf("%s enters the arena\n", pack);
}

static const pack_import imports[] = {
	{ "arena_move", ARENA_MOVE, (pack_function *)move_entity, NULL },
	{ "announce", PACK_ACTION, (pack_function *)announce, NULL },
	{ NULL, NULL, NULL, NULL },
};

static void warn(void *context, const char *message)
{
	(void)context;
	fprintf(stderr, "arena: warning: %s\n", message);
}

/* ---- The entity type: the host's own struct is registered as any extension is ---- */

static void destruct_entity(void *context, void *object, void *data)
{
	(void)context, (void)object;
	pack_plugin_release(((struct entity *)data)->owner);
}

static size_t measure_entity(void *context, const void *data)
{
	(void)context;
	return SAVED_NUMBERS + strlen(((const struct entity *)data)->class_name);
}

static bool write_entity(void *context, const void *data, void *bytes, size_t size)
{
	(void)context;
	const struct entity *entity = (const struct entity *)data;
	unsigned char *out = (unsigned char *)bytes;
	arena_put_number(out, entity->shared.health);
	arena_put_number(out + 4, entity->shared.position);
	memcpy(out + SAVED_NUMBERS, entity->class_name, size - SAVED_NUMBERS);
	return true;
}

static bool read_entity(void *context, void *data, const void *bytes, size_t size)
{
	(void)context;
	struct entity *entity = (struct entity *)data;
	const unsigned char *in = (const unsigned char *)bytes;
	if (size <= SAVED_NUMBERS || size - SAVED_NUMBERS >= NAME_SIZE)
		return false;
	entity->shared.health = arena_get_number(in);
	entity->shared.position = arena_get_number(in + 4);
	memcpy(entity->class_name, in + SAVED_NUMBERS, size - SAVED_NUMBERS);
	return true;
}

static bool create_entity_type(struct world *world)
{
	const pack_extension_stream stream = { sizeof stream, read_entity, write_entity,
		                               measure_entity };
	pack_extension base;
	memset(&base, 0, sizeof base);
	base.size = sizeof base;
	base.id = ARENA_ENTITY;
	base.data_size = sizeof(struct entity);
	base.destruct = destruct_entity;
	world->types[0] = pack_type_create(&base, &world->error);
	return world->types[0] &&
	       pack_type_stream(world->types[0], ARENA_ENTITY, &stream, &world->error);
}

static bool start_plugins(struct world *world, pack_client *client, const pack_view *frozen)
{
	pack_plugins_options options;
	memset(&options, 0, sizeof options);
	options.size = sizeof options;
	options.imports = imports;
	options.types = world->types;
	options.warn = warn;
	world->plugins = pack_plugins_create(client, &options, &world->error);
	return world->plugins &&
	       (frozen ? pack_plugins_update_to(world->plugins, frozen, &world->error)
	               : pack_plugins_update(world->plugins, &world->error));
}

/* ---- The game ---- */

static bool print_description(void *entity, pack_plugin *plugin)
{
	char text[80] = "";
	pack_function *describe =
		pack_plugin_export(plugin, "arena_describe", ARENA_DESCRIBE, NULL);
	if (describe)
		((arena_describe_fn *)describe)((arena_entity *)entity, text, sizeof text);
	if (*text)
		printf(", %s", text);
	return true;
}

static void admit(struct world *world, struct entity *entity, const char *how)
{
	*world->end = entity;
	world->end = &entity->next;
	world->count++;
	printf("%s %s (%s): health %lu, position %lu", how, entity->class_name,
	       entity->owner ? pack_plugin_id(entity->owner) : "dormant",
	       (unsigned long)entity->shared.health, (unsigned long)entity->shared.position);
	pack_plugins_each(world->plugins, print_description, entity);
	putchar('\n');
}

/* NULL is no failure: libpack has called warn(), once, and the game goes on. */
static arena_class_fn *find_class(struct world *world, const char *name, pack_plugin **owner)
{
	return (arena_class_fn *)pack_plugins_class(world->plugins, name, ARENA_CLASS, owner, NULL);
}

static void spawn(struct world *world, const char *name)
{
	pack_plugin *owner;
	arena_class_fn *set_up = find_class(world, name, &owner);
	if (!set_up)
		return;
	struct entity *entity = (struct entity *)pack_object_new(world->types[0], &world->error);
	if (!entity) {
		pack_plugin_release(owner);
		warn(NULL, world->error.message);
		return;
	}
	entity->owner = owner;
	snprintf(entity->class_name, sizeof entity->class_name, "%s", name);
	set_up(&entity->shared);
	admit(world, entity, "spawned");
}

/* Code is not saved, so it is looked up again. Without its class, an entity waits unchanged. */
static void revive(struct world *world, struct entity *entity)
{
	const arena_entity saved = entity->shared;
	arena_class_fn *set_up = find_class(world, entity->class_name, &entity->owner);
	if (set_up)
		set_up(&entity->shared);
	entity->shared.health = saved.health;
	entity->shared.position = saved.position;
	admit(world, entity, "restored");
}

static bool run_round_hook(void *entity, pack_plugin *plugin)
{
	pack_function *hook = pack_plugin_export(plugin, "arena_round", ARENA_ROUND, NULL);
	if (hook)
		((arena_round_fn *)hook)((arena_entity *)entity);
	return true;
}

static void play_round(struct world *world)
{
	for (struct entity *entity = world->first; entity; entity = entity->next) {
		if (entity->shared.act)
			entity->shared.act(&entity->shared);
		pack_plugins_each(world->plugins, run_round_hook, entity);
	}
}

/* ---- Saved worlds ---- */

static unsigned char *read_all(FILE *file, size_t *size)
{
	unsigned char *bytes = NULL;
	*size = 0;
	for (size_t room = 4096;; room *= 2) {
		unsigned char *larger = (unsigned char *)realloc(bytes, room);
		if (!larger)
			break;
		bytes = larger;
		*size += fread(bytes + *size, 1, room - *size, file);
		if (ferror(file))
			break;
		if (*size < room)
			return bytes;
	}
	free(bytes);
	return NULL;
}

static bool restore(struct world *world, const char *path, const unsigned char *bytes, size_t size)
{
	if (size < WORLD_HEAD_SIZE || memcmp(bytes, world_magic, sizeof world_magic - 1) != 0)
		return fail(world, path, "not a saved world");
	size_t at = WORLD_HEAD_SIZE, used;
	for (uint32_t left = arena_get_number(bytes + at - 4); left; left--, at += used) {
		void *entity = pack_object_read(world->types[0], bytes + at, size - at, &used,
		                                &world->error);
		if (!entity)
			return fail(world, path, world->error.message);
		revive(world, (struct entity *)entity);
	}
	return at == size || fail(world, path, "there are bytes after the last entity");
}

static bool load_world(struct world *world, const char *path)
{
	FILE *file = fopen(path, "rb");
	if (!file)
		return fail(world, path, strerror(errno));
	size_t size;
	unsigned char *bytes = read_all(file, &size);
	const bool ok =
		bytes ? restore(world, path, bytes, size) : fail(world, path, strerror(errno));
	free(bytes);
	fclose(file);
	return ok;
}

static bool write_world(struct world *world, FILE *file)
{
	unsigned char count[4];
	arena_put_number(count, world->count);
	fputs(world_magic, file);
	fwrite(count, 1, sizeof count, file);
	for (const struct entity *entity = world->first; entity; entity = entity->next) {
		size_t size;
		void *record = pack_object_write(entity, &size, &world->error);
		if (!record)
			return false;
		fwrite(record, 1, size, file);
		pack_free(record);
	}
	return true;
}

/* Writes a temporary file and renames it, so that a failure keeps the old world. */
static bool save_world(struct world *world, const char *path)
{
	char draft[FILENAME_MAX];
	if (snprintf(draft, sizeof draft, "%s.new", path) >= (int)sizeof draft)
		return fail(world, path, "the name is too long");
	FILE *file = fopen(draft, "wb");
	if (!file)
		return fail(world, path, strerror(errno));
	bool ok = write_world(world, file);
	const bool written = !ferror(file);
	if (fclose(file) != 0 || !written || (ok && rename(draft, path) != 0))
		ok = fail(world, path, strerror(errno));
	if (!ok)
		remove(draft);
	return ok;
}

/* ---- The program ---- */

struct arguments {
	const char *frozen, *load, *save;
	char **classes; /* ends with NULL */
};

static bool parse_arguments(char **words, struct arguments *arguments)
{
	char **classes = arguments->classes = words;
	for (; *words; words++) {
		if (!strcmp(*words, "--frozen") && words[1])
			arguments->frozen = *++words;
		else if (!strcmp(*words, "--load") && words[1])
			arguments->load = *++words;
		else if (!strcmp(*words, "--save") && words[1])
			arguments->save = *++words;
		else if (**words != '-')
			*classes++ = *words;
		else
			return false;
	}
	*classes = NULL;
	return arguments->load || arguments->save || *arguments->classes;
}

static bool play(struct world *world, const struct arguments *arguments)
{
	if (arguments->load && !load_world(world, arguments->load))
		return false;
	for (char **name = arguments->classes; *name; name++)
		spawn(world, *name);
	play_round(world);
	return !arguments->save || save_world(world, arguments->save);
}

int main(int argc, char **argv)
{
	struct arguments arguments = { NULL, NULL, NULL, NULL };
	const bool wants_help = argc == 2 && !strcmp(argv[1], "--help");
	if (argc < 2 || !parse_arguments(argv + 1, &arguments)) {
		fputs(usage, wants_help ? stdout : stderr);
		return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
	}
	struct world world;
	memset(&world, 0, sizeof world);
	world.end = &world.first;
	pack_view *frozen =
		arguments.frozen ? pack_view_open(arguments.frozen, &world.error) : NULL;
	pack_client *client = arguments.frozen ? NULL : pack_connect(NULL, &world.error);
	const bool ok = (client || frozen) && create_entity_type(&world) &&
	                start_plugins(&world, client, frozen) && play(&world, &arguments);
	if (!ok)
		fprintf(stderr, "arena: %s\n", world.error.message);

	while (world.first) {
		struct entity *entity = world.first;
		world.first = entity->next;
		pack_object_free(entity);
	}
	pack_plugins_destroy(world.plugins);
	pack_type_destroy(world.types[0]);
	pack_view_release(frozen);
	pack_close(client);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
