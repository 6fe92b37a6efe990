#include "daemon/server/methods/methods.h"

/* Those that are called most come first. */
/* clang-format off */
const struct method *const all_methods[] = {
	&method_hello,
	&method_view,
	&method_provides,
	&method_order,
	&method_load,
	&method_unload,
	&method_hold,
	&method_release,
	&method_bye,
	&method_list,
	&method_tree,
	&method_info,
	&method_meta,
	&method_links,
	&method_assets,
	&method_path,
	&method_move,
	&method_apply,
	&method_undo,
	&method_history,
	&method_why,
	&method_graph,
	&method_lock,
	&method_verify,
	&method_diff,
	&method_check,
	&method_new,
	&method_build,
	&method_install,
	&method_remove,
	&method_watch,
	&method_unwatch,
	&method_status,
	&method_stop,
	&method_rescan,
	&method_cache,
	NULL
};
/* clang-format on */
