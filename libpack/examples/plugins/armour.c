/* The binary of org.example.armour: every entity gets plates that wear off, and are saved. */
#include "../arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARMOUR_ID "org.example.armour"

enum { SAVED_SIZE = 4 };

struct armour {
	uint32_t plates;
};

static size_t offset;
static uint32_t new_plates;

static struct armour *armour_of(const arena_entity *entity)
{
	return (struct armour *)((char *)entity + offset);
}

static bool construct_armour(void *context, void *entity, void *data)
{
	(void)context, (void)entity;
	((struct armour *)data)->plates = new_plates;
	return true;
}

static size_t measure_armour(void *context, const void *data)
{
	(void)context, (void)data;
	return SAVED_SIZE;
}

static bool write_armour(void *context, const void *data, void *bytes, size_t size)
{
	(void)context, (void)size;
	arena_put_number((unsigned char *)bytes, ((const struct armour *)data)->plates);
	return true;
}

/* A longer section is a later version's, which has added fields at the end. */
static bool read_armour(void *context, void *data, const void *bytes, size_t size)
{
	(void)context;
	if (size < SAVED_SIZE)
		return false;
	((struct armour *)data)->plates = arena_get_number((const unsigned char *)bytes);
	return true;
}

static void wear(arena_entity *entity)
{
	if (armour_of(entity)->plates)
		armour_of(entity)->plates--;
}

static void describe(const arena_entity *entity, char *text, size_t size)
{
	snprintf(text, size, "armour %lu", (unsigned long)armour_of(entity)->plates);
}

static bool read_settings(const pack_imports *imports)
{
	char *text = (char *)pack_host_read(imports, "plates.txt", NULL);
	if (!text)
		return false;
	new_plates = (uint32_t)strtoul(text, NULL, 10);
	free(text);
	return true;
}

static bool extend_entities(const pack_imports *imports)
{
	const pack_extension_stream stream = { sizeof stream, read_armour, write_armour,
		                               measure_armour };
	pack_extension extension;
	memset(&extension, 0, sizeof extension);
	extension.size = sizeof extension;
	extension.id = ARMOUR_ID;
	extension.data_size = sizeof(struct armour);
	extension.construct = construct_armour;
	offset = pack_host_extend(imports, ARENA_ENTITY, &extension);
	return offset && pack_host_stream(imports, ARENA_ENTITY, ARMOUR_ID, &stream);
}

const pack_exports *pack_plugin_main(const pack_imports *imports)
{
	static const pack_export items[] = {
		{ "arena_round", ARENA_ROUND, (pack_function *)wear },
		{ "arena_describe", ARENA_DESCRIBE, (pack_function *)describe },
	};
	static const pack_exports exports = PACK_EXPORTS(items);
	return read_settings(imports) && extend_entities(imports) ? &exports : NULL;
}
