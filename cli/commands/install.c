#include "cli/commands/commands.h"

static const struct flag flag_id = {
	.name = "--id",
	.value = { .label = "ID", .type = VALUE_TEXT, .param = "id" },
	.help = "install under this id instead of the file's name",
};

const struct command install_command = {
	.name = "install",
	.group = GROUP_AUTHOR,
	.summary = "check packs and copy them into the first writable root",
	.details = "It takes folders, .pack, .zip, .pk3, tar archives and 7z, and loads nothing. A "
		   "copy that it replaces goes to the root's .trash.",
	.examples = { "install org.example.maps_1.0.pack",
	              "install 'My Mod.pk3' --id org.example.mymod" },
	.mistaken_for = "add upgrade update",
	.operands = { { .label = "FILE", .type = VALUE_PATH, .param = "files", .many = true } },
	.flags = { { &flag_id, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("paths"),
	.afterwards = "installed; use packctl load for what is not loaded yet",
};
