/* What the arena shares with its plugins. A real game would ship such a header to its modders. */
#ifndef EXAMPLES_ARENA_H
#define EXAMPLES_ARENA_H

#include <libpack/plugin.h>

/* The type that plugins may extend. */
#define ARENA_ENTITY "arena.entity"

typedef struct arena_entity {
	uint32_t health, position;
	void (*act)(struct arena_entity *entity); /* once a round; may be NULL */
} arena_entity;

/* A class is an export that sets up a new entity. */
typedef void arena_class_fn(arena_entity *entity);
#define ARENA_CLASS "void(arena_entity *)"

/* Exports that any open plugin may have: "arena_round" runs for each entity in each round, and
 * "arena_describe" adds a few words to an entity's line. */
typedef void arena_round_fn(arena_entity *entity);
#define ARENA_ROUND "void(arena_entity *)"
typedef void arena_describe_fn(const arena_entity *entity, char *text, size_t size);
#define ARENA_DESCRIBE "void(const arena_entity *, char *, size_t)"

/* The import "arena_move". */
typedef void arena_move_fn(void *context, arena_entity *entity, uint32_t steps);
#define ARENA_MOVE "void(arena_entity *, uint32_t)"

/* Saved numbers take four bytes, lowest first, so that a world loads on any machine. */
static inline void arena_put_number(unsigned char *bytes, uint32_t number)
{
	for (int i = 0; i < 4; i++)
		bytes[i] = (unsigned char)(number >> 8 * i);
}

static inline uint32_t arena_get_number(const unsigned char *bytes)
{
	return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
	       (uint32_t)bytes[3] << 24;
}

#endif
