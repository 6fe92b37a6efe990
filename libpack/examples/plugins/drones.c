/* The binary of org.example.drones: two classes, opened when either is first spawned. */
#include "../arena.h"

static const pack_import *move;

static void fly(arena_entity *drone)
{
	((arena_move_fn *)move->function)(move->context, drone, 15);
}

static void set_up_drone(arena_entity *drone)
{
	drone->health = 40;
	drone->act = fly;
}

static void set_up_turret(arena_entity *turret)
{
	turret->health = 120;
	turret->position = 180;
}

const pack_exports *pack_plugin_main(const pack_imports *imports)
{
	static const pack_export items[] = {
		{ "monster_drone", ARENA_CLASS, (pack_function *)set_up_drone },
		{ "monster_turret", ARENA_CLASS, (pack_function *)set_up_turret },
	};
	static const pack_exports exports = PACK_EXPORTS(items);
	move = pack_bind(imports, "arena_move", ARENA_MOVE);
	return move ? &exports : NULL;
}
