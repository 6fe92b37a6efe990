#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "libpack/common/io.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct flag flag_formats = {
	.name = "--formats",
	.value = { .label = "pk3|wad|luanti",
	           .type = VALUE_CHOICE,
	           .param = "formats",
	           .many = true },
	.help = "also read these kinds of mods; commas join several",
};

static const struct flag flag_links = {
	.name = "--links",
	.value = { .label = "DIR", .type = VALUE_FOLDER },
	.help = "keep a link to each loaded pack in DIR",
};

/* So that the folder can be moved with its packd.conf. */
static const char *relative_if_inside(const char *here, const char *path)
{
	const size_t length = strlen(here);
	path = absolute_path(path);
	if (strncmp(path, here, length) == 0 && (!path[length] || path[length] == '/'))
		path = path[length] ? path + length + 1 : ".";
	return require_utf8(path);
}

/* The roots that a command would use now, so that their saved order stays. */
static void put_roots(cJSON *params, const struct invocation *call, const char *here)
{
	cJSON *roots = member_array(params, "roots");
	for (size_t i = 0; i < call->flag_count; i++)
		if (call->flags[i].flag == &flag_root)
			put_text(roots, NULL, relative_if_inside(here, call->flags[i].value));
	char *rest = getenv("PACK_PATH") && !roots->child ? keep_printf("%s", getenv("PACK_PATH"))
	                                                  : NULL;
	for (const char *root; (root = strsep(&rest, ":"));)
		if (*root)
			put_text(roots, NULL, relative_if_inside(here, root));
}

static void write_new(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd >= 0 && write_all(fd, text, strlen(text)) && fsync(fd) == 0 && close(fd) == 0)
		return;
	const int cause = errno;
	if (fd >= 0)
		unlink(path);
	fail(PACK_ERROR_IO, "cannot write %s: %s\n  try: a folder that has room and can be written",
	     path, strerror(cause));
}

static void warn_if_overridden(const char *variable)
{
	const char *value = getenv(variable);
	if (value && *value)
		notice("commands use %s rather than this packd.conf\n  try: unset %s", variable,
		       variable);
}

static void print_init(const struct invocation *call, const cJSON *result)
{
	if (flag_value(call, &flag_dry_run))
		text_add_escaped(out, member_text(result, "text"), ESCAPE_IN_LINES);
	else
		print_rows(&call->command->layout, result);
}

static int run_init(const struct invocation *call)
{
	const char *here = absolute_path("."), *links = flag_value(call, &flag_links);
	const char *path = absolute_path("packd.conf");
	struct stat status;
	if (flag_value(call, &flag_config))
		fail_for_usage(call->command, "init writes ./packd.conf; -C names another folder");
	if (lstat(path, &status) == 0)
		fail(PACK_ERROR_REFUSED,
		     "%s is there already\n  try: editing it; man packd.conf has the keys", path);
	cJSON *params = params_of(call);
	member_delete(params, "dry_run");
	put_roots(params, call, here);
	if (links)
		put_text(params, "links", relative_if_inside(here, links));
	if (utf8_is_valid(here, strlen(here)))
		put_text(params, "folder", here);
	cJSON *result = session_call(session_open_without_roots(call), "init", params);
	put_text(result, "path", path);
	if (!flag_value(call, &flag_dry_run)) {
		write_new(path, member_text(result, "text"));
		/* If the root cannot be made, the next command reports that. */
		const char *first =
			cJSON_GetStringValue(cJSON_GetArrayItem(member(result, "roots"), 0));
		if (first && *first != '/')
			make_folders(first, 0777);
	}
	warn_if_overridden("PACK_CONFIG");
	warn_if_overridden("PACK_PATH");
	return print_result(call, result);
}

const struct command init_command = {
	.name = "init",
	.group = GROUP_AUTHOR,
	.summary = "write a commented packd.conf in this folder",
	.details = "Its roots are those of --root or PACK_PATH; else packs and mods, or this "
		   "folder if the mods are right here. "
		   "The order that those roots had is kept.",
	.examples = { "init", "init --formats wad,pk3",
	              "init --formats luanti --root ~/mods --links world/worldmods" },
	.mistaken_for = "setup config",
	.flags = { { &flag_formats, NULL }, { &flag_links, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
	.afterwards = "written; packctl list shows what it finds",
	.print = print_init,
	.run = run_init,
};
