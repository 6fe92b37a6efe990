#include "cli/command_table.h"

/* A row for each command, in the order of the help, with those of one group together. X(NAME) is
 * the NAME_command that cli/commands/NAME.c defines. */
/* clang-format off */
#define COMMANDS(X) \
	X(list) \
	X(tree) \
	X(info) \
	X(meta) \
	\
	X(load) \
	X(unload) \
	X(disable) \
	X(enable) \
	X(move) \
	X(order) \
	X(undo) \
	X(history) \
	X(run) \
	X(bisect) \
	\
	X(provides) \
	X(links) \
	X(assets) \
	X(why) \
	X(graph) \
	X(overrides) \
	\
	X(ls) \
	X(cat) \
	X(which) \
	X(find) \
	X(module) \
	X(path) \
	X(export) \
	X(mount) \
	X(unmount) \
	\
	X(apply) \
	X(lock) \
	X(freeze) \
	X(verify) \
	X(diff) \
	X(profile) \
	\
	X(init) \
	X(new) \
	X(check) \
	X(build) \
	X(install) \
	X(remove) \
	X(restore) \
	X(prune) \
	\
	X(search) \
	X(sync) \
	X(outdated) \
	X(upgrade) \
	X(repo) \
	X(publish) \
	X(yank) \
	\
	X(status) \
	X(watch) \
	X(rescan) \
	X(cache) \
	X(stop) \
	X(help) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)

const struct command *const command_table[] = { COMMANDS(ADDRESS) NULL };
