#include "cli/commands/commands.h"

#include <string.h>

/* Rows leave out the members that they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* clang-format off */
#define GROUP_BROWSE "Browse packs"
#define GROUP_ORDER "Load order"
#define GROUP_EXPLAIN "Who and why"
#define GROUP_FILES "Files"
#define GROUP_PIN "Lists and locks"
#define GROUP_AUTHOR "Make and install"
#define GROUP_DAEMON "The daemon"

#define DRY_RUN { FLAG_DRY_RUN }
#define CHANGES(if_none) \
	{ "changes", { { "change", COLUMN_STATE }, { "id" }, { "version" } }, .empty = (if_none) }
#define PATHS(member) { (member), { { "path", COLUMN_PATH | COLUMN_RELATIVE } } }
#define NO_PACKS "no packs to show\n  try: packctl status, which counts them and names the roots"
#define NOTHING_LOADED "nothing is loaded\n  try: packctl list, then packctl load ID"

const struct command commands[] = {
{
	"list", GROUP_BROWSE, "list every copy of every pack",
	"In a GLOB, * crosses dots. Invalid packs are only counted; check tells what is wrong.",
	{ "list", "list 'net.dengine.*' --loaded", "list --tag core" }, "search packs available",
	{ { "GLOB", VALUE_PACK, "glob", .optional = true } },
	{ { FLAG_LOADED }, { FLAG_TAG } },
	.layout = { "packs", { { "id" }, { "version" }, { "state", COLUMN_STATE },
		{ "title", COLUMN_CUT } }, true, NO_PACKS },
}, {
	"tree", GROUP_BROWSE, "show how packs nest in each other", NULL,
	{ "tree", "tree 'net.dengine.client*'" }, NULL,
	{ { "GLOB", VALUE_PACK, "glob", .optional = true } },
	.layout = { "packs", { { "id", COLUMN_INDENTED }, { "version" }, { "state", COLUMN_STATE },
		{ "title", COLUMN_CUT } }, true, NO_PACKS },
}, {
	"info", GROUP_BROWSE, "show one pack's details, copies and problems", NULL,
	{ "info net.dengine.client", "info 'net.dengine.base>=2'" }, "show describe",
	{ { "SPEC", VALUE_PACK, "spec" } },
	.print = print_info,
}, {
	"meta", GROUP_BROWSE, "print the metadata of a pack or an asset",
	"The pack need not be loaded. Keys are flat, with dots; a list is a JSON array.",
	{ "meta net.dengine.client", "meta asset.model.thing.player path" }, "metadata get",
	{ { "NAME", VALUE_NAME, "name" }, { "KEY", VALUE_TEXT, "key", .optional = true } },
	.layout = { "values", { { "key" }, { "value", COLUMN_WRAPPED } }, true, "it has no metadata" },
	.print = print_meta,
}, {
	"load", GROUP_ORDER, "load packs, with what they require and recommend",
	"A SPEC is an id or an alias, alone or with versions, or a GLOB. New packs go to the end of "
	"the order, and the latest pack wins. Either all of the change is made, or none.",
	{ "load net.dengine.client", "load 'org.example.maps>=1.2,<2' --dry-run",
	  "load org.example.softflares --replace" }, "add enable activate use",
	{ { "SPEC", VALUE_PACK, "specs", .many = true } },
	{ { FLAG_WITH }, { FLAG_WITHOUT }, { FLAG_NO_RECOMMENDS }, { FLAG_REPLACE }, { FLAG_BEFORE },
	  { FLAG_AFTER }, DRY_RUN },
	.layout = CHANGES("the load order stays as it is"),
}, {
	"unload", GROUP_ORDER, "unload packs, with the dependencies that only they need",
	"It is refused while another loaded pack requires the pack.",
	{ "unload org.example.softflares", "unload net.dengine.base --cascade", "unload --all" },
	"del drop disable deactivate reset",
	{ { "ID", VALUE_LOADED, "ids", .optional = true, .many = true } },
	{ { FLAG_CASCADE }, { FLAG_KEEP_DEPS }, { FLAG_ALL, "unload every pack" }, DRY_RUN },
	.layout = CHANGES("the load order stays as it is"), .run = run_unload,
}, {
	"move", GROUP_ORDER, "move a loaded pack to another place in the order",
	"It is refused if it would break a requires, loadAfter or loadBefore rule.",
	{ "move org.example.softflares --last", "move org.example.maps --before org.example.music" },
	"mv reorder",
	{ { "ID", VALUE_LOADED, "id" } },
	{ { FLAG_BEFORE }, { FLAG_AFTER }, { FLAG_FIRST }, { FLAG_LAST }, DRY_RUN },
	.layout = CHANGES("the load order stays as it is"),
}, {
	"order", GROUP_ORDER, "print the load order, earliest first",
	"With specs or a list, it prints the order that those would give from nothing, and changes "
	"nothing.",
	{ "order", "order net.dengine.client", "order -f order.txt" }, "loaded resolve",
	{ { "SPEC", VALUE_PACK, "specs", .optional = true, .many = true } },
	{ { FLAG_FILE } },
	.layout = { "order", { { "id" } }, .empty = NOTHING_LOADED },
}, {
	"undo", GROUP_ORDER, "take back the last change",
	"Repeat it to go further back, through the last 100 changes.",
	{ "undo --dry-run", "undo" }, "revert rollback",
	.flags = { DRY_RUN },
	.layout = CHANGES("the load order stays as it is"),
}, {
	"history", GROUP_ORDER, "list the last 100 changes, oldest first", NULL,
	{ "history" }, "log",
	.layout = { "history", { { "number", COLUMN_NUMBER }, { "time" }, { "command", COLUMN_CUT },
		{ "added", COLUMN_NUMBER }, { "dropped", COLUMN_NUMBER }, { "moved", COLUMN_NUMBER } },
		true, "there are no changes to undo" },
}, {
	"run", GROUP_ORDER, "hold packs loaded while a program runs",
	"The packs go last, so they win, and are let go when the program ends. The saved order is "
	"not touched. The program gets this workspace through its environment, and the exit status "
	"is its own.",
	{ "run org.example.drones -- ./game", "--fresh run -f packs.lock -- make check" }, "exec hold",
	{ { "SPEC", VALUE_PACK, "specs", .optional = true, .many = true } },
	{ { FLAG_FILE }, { FLAG_WITH }, { FLAG_WITHOUT }, { FLAG_NO_RECOMMENDS } },
	.takes_program = true, .run = run_program,
}, {
	"provides", GROUP_EXPLAIN, "name the pack that provides an alias or asset",
	"If no loaded pack does, the status is 1 and the packs that could are named.",
	{ "provides feature.lensflares", "provides feature.lensflares --all" }, "provider whatprovides",
	{ { "NAME", VALUE_NAME, "name" } },
	{ { FLAG_ALL, "list every provider: active, overridden or available" } },
	.layout = { "providers", { { "id" }, { "version" }, { "state", COLUMN_STATE } }, true },
	.print = print_provides,
}, {
	"links", GROUP_EXPLAIN, "list the names under /packs, each with its provider", NULL,
	{ "links", "links 'feature.*'" }, "aliases names",
	{ { "GLOB", VALUE_LINK, "glob", .optional = true } },
	.layout = { "links", { { "name" }, { "id" } }, true, "no loaded pack provides such a name" },
}, {
	"assets", GROUP_EXPLAIN, "list the assets of the loaded packs", NULL,
	{ "assets", "assets 'asset.model.*'" }, NULL,
	{ { "GLOB", VALUE_LINK, "glob", .optional = true } },
	.layout = { "assets", { { "name" }, { "id" }, { "path" } }, true,
		"no loaded pack provides such an asset" },
}, {
	"why", GROUP_EXPLAIN, "show the chains that keep a pack loaded", NULL,
	{ "why net.dengine.stdlib" }, "explain rdepends",
	{ { "ID", VALUE_LOADED, "id" } },
	.print = print_why,
}, {
	"graph", GROUP_EXPLAIN, "print the dependencies as Graphviz DOT",
	"Without specs it shows the loaded packs.",
	{ "graph | dot -Tsvg > packs.svg", "graph net.dengine.client" }, "dot deps depends",
	{ { "SPEC", VALUE_PACK, "specs", .optional = true, .many = true } },
	.print = print_graph,
}, {
	"overrides", GROUP_EXPLAIN, "list every file, alias and asset that hides another",
	"With an ID, only those that this pack wins or loses. It also notes packs whose files are "
	"all hidden.",
	{ "overrides", "overrides org.example.softflares" }, "conflicts",
	{ { "ID", VALUE_LOADED, .optional = true } },
	.layout = { "overrides", { { "name" }, { "winner" },
		{ "hidden", COLUMN_JOINED | COLUMN_WRAPPED } }, true, "nothing is overridden" },
	.run = run_overrides,
}, {
	"ls", GROUP_FILES, "list a folder of the loaded packs",
	"A bare PATH is in all loaded packs, merged. /packs/NAME/PATH is in the pack that provides "
	"NAME.",
	{ "ls", "ls /packs", "ls /packs/feature.lensflares" }, "dir files",
	{ { "PATH", VALUE_ENTRY, .optional = true, .fallback = "" } },
	.layout = { "entries", { { "name" }, { "size", COLUMN_NUMBER | COLUMN_TERMINAL },
		{ "id", COLUMN_TERMINAL } }, true, "there are no files here" },
	.run = run_ls,
}, {
	"cat", GROUP_FILES, "print files of the loaded packs",
	"A bare PATH gives the copy in the latest pack that has one.",
	{ "cat helpstrings.txt", "cat /packs/feature.lensflares/shaders.dei" }, "read",
	{ { "PATH", VALUE_ENTRY, .many = true } },
	.run = run_cat,
}, {
	"which", GROUP_FILES, "name the pack whose copy of a file wins", NULL,
	{ "which helpstrings.txt", "which shaders.dei --all" }, "owner who",
	{ { "PATH", VALUE_ENTRY } },
	{ { FLAG_ALL, "name every pack that has it, in load order" } },
	.layout = { "files", { { "id" } } }, .run = run_which,
}, {
	"find", GROUP_FILES, "search the files of the loaded packs, in load order",
	"A GLOB without / matches file names at any depth. ** crosses folders.",
	{ "find '*.dei'", "find 'shaders/**' --winners" }, "search locate",
	{ { "GLOB", VALUE_ENTRY } },
	{ { FLAG_WINNERS } },
	.layout = { "files", { { "id" }, { "path" } }, true, "no file of a loaded pack matches" },
	.run = run_find,
}, {
	"module", GROUP_FILES, "show where a script module is, or list them all", NULL,
	{ "module gui", "module" }, NULL,
	{ { "NAME", VALUE_MODULE, .optional = true } },
	.layout = { "modules", { { "name" }, { "path" } }, true, "no loaded pack has a module" },
	.run = run_module,
}, {
	"path", GROUP_FILES, "print the link folder, a real /packs for any program",
	"It has one symbolic link for each name, and archived packs are unpacked for it. packd keeps "
	"it current from the first use until --off.",
	{ "path", "path feature.lensflares/shaders.dei", "path --off" }, "mount",
	{ { "NAME[/PATH]", VALUE_LINK, "name", .optional = true } },
	{ { FLAG_OFF }, DRY_RUN },
	.layout = { "path", { { "path", COLUMN_PATH } }, .empty = "no link folder is kept now" },
}, {
	"apply", GROUP_PIN, "make the load order what a list or lock says",
	"A list has one SPEC a line, which --with ID and --without ID may follow, and # comments. "
	"A FILE of - is standard input.",
	{ "order > order.txt", "apply order.txt", "apply packs.lock --check" }, "sync restore import",
	{ { "FILE", VALUE_FILE, "list" } },
	{ { FLAG_CHECK }, DRY_RUN },
	.layout = CHANGES("the load order is what the file says"),
}, {
	"lock", GROUP_PIN, "write the exact versions and contents to packs.lock", NULL,
	{ "lock", "lock -f order.txt -o release.lock" }, "freeze pin export",
	.flags = { { FLAG_FILE, "lock what a list gives, instead of the saved order" },
	  { FLAG_OUTPUT, "write FILE instead; - is standard output" }, DRY_RUN },
	.run = run_lock,
}, {
	"verify", GROUP_PIN, "show what on disk differs from a lock",
	"FILE is packs.lock unless given. The status is 1 if anything differs.",
	{ "verify", "verify release.lock" }, "audit",
	{ { "FILE", VALUE_FILE, "lock", .optional = true, .fallback = "packs.lock" } },
	.layout = { "differences", { { "id" }, { "difference", COLUMN_STATE },
		{ "message", COLUMN_WRAPPED | COLUMN_RELATIVE } }, true, "every pack matches the lock" },
}, {
	"diff", GROUP_PIN, "compare two lists or locks",
	"It shows packs that are added, dropped, moved or switched, and names and files that change "
	"hands.",
	{ "diff packs.lock new.lock", "diff <(git show HEAD:order.txt) order.txt" }, "compare",
	{ { "OLD", VALUE_FILE, "old" }, { "NEW", VALUE_FILE, "new" } },
	.layout = { "differences", { { "change", COLUMN_STATE }, { "name" }, { "old" }, { "new" } },
		true, "both give the same packs, in the same order" },
}, {
	"new", GROUP_AUTHOR, "make a starter pack in the first writable root", NULL,
	{ "new org.example.maps" }, "create init",
	{ { "ID", VALUE_TEXT, "id" } },
	{ DRY_RUN },
	.layout = PATHS("path"),
	.afterwards = "created; add your files, then check, load or build it",
}, {
	"check", GROUP_AUTHOR, "find mistakes in packs, without loading them",
	"With no argument it checks the whole workspace. A PATH needs no workspace. The status is 1 "
	"if there are errors.",
	{ "check", "check packs/org.example.maps.pack --strict", "check net.dengine.client" },
	"lint validate doctor",
	{ { "PATH|SPEC", VALUE_TARGET, "targets", .optional = true, .many = true } },
	{ { FLAG_STRICT } },
	.print = print_problems, .run = run_check,
}, {
	"build", GROUP_AUTHOR, "check a pack's folder and make a ZIP of it",
	"The same folder always gives the same bytes. The ZIP is FULLID_VERSION.pack in the current "
	"folder.",
	{ "build packs/org.example.maps.pack", "build packs/org.example.maps.pack -o dist/" },
	"zip pack package",
	{ { "DIR", VALUE_FOLDER, "folder" } },
	{ { FLAG_OUTPUT, "write FILE instead, or into it if it is a folder" }, DRY_RUN },
	.layout = PATHS("path"), .run = run_build,
}, {
	"install", GROUP_AUTHOR, "check packs and copy them into the first writable root",
	"It takes folders, .pack, .zip, .pk3, tar archives and 7z, and loads nothing. A copy that it "
	"replaces goes to the root's .trash.",
	{ "install org.example.maps_1.0.pack", "install 'My Mod.pk3' --id org.example.mymod" },
	"add upgrade update",
	{ { "FILE", VALUE_PATH, "files", .many = true } },
	{ { FLAG_ID }, DRY_RUN },
	.layout = PATHS("paths"),
	.afterwards = "installed; use packctl load for what is not loaded yet",
}, {
	"remove", GROUP_AUTHOR, "move packs to their root's .trash",
	"It refuses a loaded pack, a nested one, and a SPEC that fits several copies.",
	{ "remove org.example.maps", "remove org.example.maps_1.0" }, "rm del delete uninstall",
	{ { "SPEC", VALUE_PACK, "specs", .many = true } },
	{ DRY_RUN },
	.layout = PATHS("paths"),
	.afterwards = "moved to the trash; packctl install takes a pack back from there",
}, {
	"status", GROUP_DAEMON, "show the workspace, its packd and anything that is wrong",
	"Like other commands, it starts packd if none runs.",
	{ "status", "status --json | jq .pid" }, "start",
	.print = print_status,
}, {
	"watch", GROUP_DAEMON, "print events as they happen",
	"The first line is \"ready\". Events are added, removed, loaded, unloaded, moved, linked, "
	"unlinked, changed and resync. With --json each line is a JSON value.",
	{ "watch", "watch 'asset.model.*' --initial" }, "events monitor observe",
	{ { "GLOB", VALUE_NAME, .optional = true } },
	{ { FLAG_INITIAL } },
	.run = run_watch,
}, {
	"rescan", GROUP_DAEMON, "read every root again",
	"packd notices changes by itself. This is for those that the kernel does not report, as on "
	"network file systems.",
	{ "rescan" }, "refresh reload scan update",
	.print = print_rescan,
}, {
	"cache", GROUP_DAEMON, "write or remove the index cache",
	"packd checks and refreshes the cache by itself; it only makes starting faster.",
	{ "cache build", "cache clear" }, "clean",
	{ { "build|clear", VALUE_CHOICE, "action" } },
	{ DRY_RUN },
	.layout = PATHS("path"),
}, {
	"stop", GROUP_DAEMON, "end this workspace's packd",
	"The load order is saved, and the next command starts packd again.",
	{ "stop" }, "quit exit kill shutdown restart",
	.flags = { DRY_RUN }, .run = run_stop,
}, {
	"help", GROUP_DAEMON, "show a command's flags and examples", NULL,
	{ "help", "help load" }, "man usage",
	{ { "COMMAND", VALUE_COMMAND, .optional = true } },
	.run = run_help,
}, {
	NULL
} };
/* clang-format on */

const struct command *command_find(const char *name)
{
	for (const struct command *command = commands; command->name; command++) {
		if (strcmp(command->name, name) == 0)
			return command;
	}
	return NULL;
}

const struct value *command_operand(const struct command *command, size_t index)
{
	for (size_t i = 0; i < OPERAND_LIMIT && command->operands[i].label; i++) {
		if (i == index || command->operands[i].many)
			return &command->operands[i];
	}
	return NULL;
}
