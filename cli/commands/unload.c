#include "cli/commands/commands.h"

static const struct flag flag_cascade = {
	.name = "--cascade",
	.value = { .param = "cascade" },
	.help = "also unload whatever requires it",
};

static const struct flag flag_keep_deps = {
	.name = "--keep-deps",
	.value = { .param = "keep_deps" },
	.help = "keep its dependencies, as if they had been asked for",
};

static int run_unload(const struct invocation *call)
{
	if (!call->operand_count == !flag_value(call, &flag_all))
		fail_for_usage(call->command, "unload needs either ids or --all");
	return run_plain(call);
}

const struct command unload_command = {
	.name = "unload",
	.group = GROUP_ORDER,
	.summary = "unload packs, with the dependencies that only they need",
	.details = "It is refused while another loaded pack requires the pack.",
	.examples = { "unload org.example.softflares", "unload net.dengine.base --cascade",
	              "unload --all" },
	.mistaken_for = "del drop reset",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "ID",
	                .type = VALUE_LOADED,
	                .param = "ids",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_cascade, NULL },
	           { &flag_keep_deps, NULL },
	           { &flag_all, "unload every pack" },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order stays as it is"),
	.run = run_unload,
};
