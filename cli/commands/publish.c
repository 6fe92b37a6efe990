#include "cli/commands/repositories.h"
#include "cli/merged/base.h"

#include <stdlib.h>

static const struct flag flag_pack_version = {
	.name = "--version",
	.value = { .label = "VERSION", .type = VALUE_TEXT, .param = "version" },
	.help = "the version of a mod that has none of its own",
};

static int run_publish(const struct invocation *call)
{
	const char *given = flag_value(call, &flag_sign);
	char key[PATH_MAX], folder[PATH_MAX];
	for (size_t i = 0; given && i < call->operand_count; i++)
		if (realpath(given, key) && realpath(call->operands[i], folder) &&
		    path_is_within(key, folder))
			fail(PACK_ERROR_REFUSED,
			     "cannot publish %s: the key %s is in it, and would be published too\n"
			     "  try: moving the key out of it",
			     call->operands[i], given);
	return run_as_publisher(call);
}

const struct command publish_command = {
	.name = "publish",
	.group = GROUP_SHARE,
	.summary = "check packs and add them to a repository",
	.details = "A folder is built, and an archive goes as it is. A published version never "
		   "gets other bytes. With no PACK, it only signs the head anew.",
	.examples = { "publish packs/org.example.maps.pack --to site --sign key",
	              "publish sky.pk3 --version 1.2 --to s3://packs/main --sign key" },
	.mistaken_for = "upload push release",
	.operands = { { .label = "PACK",
	                .type = VALUE_PATH,
	                .param = "files",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_to, NULL },
	           { &flag_sign, NULL },
	           { &flag_pack_version, NULL },
	           { &flag_expires, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_VERSIONS,
	.run = run_publish,
};
