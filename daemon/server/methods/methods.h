/* Every method of the protocol. */
#ifndef METHODS_METHODS_H
#define METHODS_METHODS_H

#include "daemon/server/request.h"

extern const struct method method_list, method_tree, method_info, method_meta;
extern const struct method method_provides, method_links, method_assets, method_path, method_view;
extern const struct method method_load, method_unload, method_move, method_apply, method_order;
extern const struct method method_undo, method_history, method_hold, method_release;
extern const struct method method_environment, method_real_packs, method_real_files,
	method_real_links;
extern const struct method method_bisect, method_restore, method_prune;
extern const struct method method_profile, method_profile_list, method_profile_copy,
	method_profile_remove;
extern const struct method method_disable, method_enable;
extern const struct method method_expand, method_info_files, method_clash_rules;
extern const struct method method_why, method_graph;
extern const struct method method_lock, method_verify, method_diff, method_check;
extern const struct method method_init, method_new, method_build, method_install, method_remove;
extern const struct method method_freeze;
extern const struct method method_search, method_outdated, method_upgrade, method_fetch;
extern const struct method method_download, method_repo_list, method_repo_add, method_repo_remove;
extern const struct method method_repo_init, method_repo_keys, method_publish, method_yank;
extern const struct method method_hello, method_bye, method_watch, method_unwatch, method_follow;
extern const struct method method_status, method_stop, method_rescan, method_cache;

/* Ends with NULL. */
extern const struct method *const all_methods[];

#endif
