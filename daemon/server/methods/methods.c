#include "daemon/server/methods/methods.h"

#include "daemon/support/suggest.h"

/* Those that are called most come first. */
static const struct method *const methods[] = {
	&method_hello,  &method_view,    &method_provides, &method_order,   &method_load,
	&method_unload, &method_hold,    &method_release,  &method_bye,     &method_list,
	&method_tree,   &method_info,    &method_meta,     &method_links,   &method_assets,
	&method_path,   &method_move,    &method_apply,    &method_undo,    &method_history,
	&method_why,    &method_graph,   &method_lock,     &method_verify,  &method_diff,
	&method_check,  &method_new,     &method_build,    &method_install, &method_remove,
	&method_watch,  &method_unwatch, &method_status,   &method_stop,    &method_rescan,
	&method_cache,
};

const struct method *method_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcmp(methods[i]->name, name) == 0)
			return methods[i];
	return NULL;
}

const char *method_unknown(struct arena *arena, const char *name)
{
	struct suggestions near = { .key = name };
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		suggestions_offer(&near, methods[i]->name, methods[i]->name);
	const char *meant = suggestions_text(arena, &near);
	if (meant)
		return arena_printf(arena, "there is no method \"%s\"\n  did you mean %s?", name,
		                    meant);
	return arena_printf(arena, "there is no method \"%s\"\n  try: man packd-protocol", name);
}
