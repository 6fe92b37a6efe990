/* What is wrong with a workspace at present. For the engine's thread. */
#ifndef ENGINE_STATUS_H
#define ENGINE_STATUS_H

#include "daemon/engine/engine.h"

/* Adds what is wrong with the settings or the saved state, which every answer should mention. */
void engine_add_notices(const struct engine *engine, struct arena *arena, text_list *notices);
/* Says how far a bisect has got; NULL if none is in progress. */
const char *engine_bisect_text(const struct engine *engine, struct arena *arena);
/* Those notices, and what is wrong with the links, the watches and the packs. */
text_list engine_problems(const struct engine *engine, struct arena *arena);

#endif
