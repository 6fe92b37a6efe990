#include "cli/command.h"

#include <string.h>

/* Rows leave out the members that they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* clang-format off */
#define SWITCH(name) { .type = VALUE_NONE, .param = (name) }

const struct flag flags[FLAG_COUNT] = {
	[FLAG_DIRECTORY] = { "--directory", "-C", { "DIR", VALUE_FOLDER, .many = true },
		"act as if started in DIR" },
	[FLAG_ROOT] = { "--root", NULL, { "DIR", VALUE_FOLDER, .many = true },
		"look for packs under DIR; may be repeated" },
	[FLAG_CONFIG] = { "--config", NULL, { "FILE", VALUE_PATH },
		"use this packd.conf" },
	[FLAG_PROFILE] = { "--profile", NULL, { "NAME", VALUE_TEXT },
		"use a separate load order for the same packs" },
	[FLAG_JSON] = { "--json", NULL, SWITCH(NULL),
		"print one JSON value, errors included" },
	[FLAG_NO_DAEMON] = { "--no-daemon", NULL, SWITCH(NULL),
		"a packd that has to be started ends with the command" },
	[FLAG_FRESH] = { "--fresh", NULL, SWITCH(NULL),
		"start with nothing loaded, and leave nothing behind" },
	[FLAG_NO_CACHE] = { "--no-cache", NULL, SWITCH(NULL),
		"a packd that has to be started skips the index cache" },
	[FLAG_HELP] = { "--help", "-h", SWITCH(NULL),
		"show help and examples" },
	[FLAG_VERSION] = { "--version", "-V", SWITCH(NULL),
		"show the version" },

	[FLAG_DRY_RUN] = { "--dry-run", "-n", SWITCH("dry_run"),
		"show what would happen, and change nothing" },
	[FLAG_LOADED] = { "--loaded", NULL, SWITCH("loaded"),
		"only packs that are in the load order" },
	[FLAG_TAG] = { "--tag", NULL, { "TAG", VALUE_TEXT, "tag" },
		"only packs that have this tag" },
	[FLAG_WITH] = { "--with", NULL, { "ID", VALUE_PACK, "with", .many = true },
		"also load this extra; may be repeated" },
	[FLAG_WITHOUT] = { "--without", NULL, { "ID", VALUE_PACK, "without", .many = true },
		"skip this recommended pack; may be repeated" },
	[FLAG_NO_RECOMMENDS] = { "--no-recommends", NULL, SWITCH("no_recommends"),
		"skip every recommended pack" },
	[FLAG_REPLACE] = { "--replace", NULL, SWITCH("replace"),
		"unload or switch what is in the way, and unload earlier providers of its aliases" },
	[FLAG_BEFORE] = { "--before", NULL, { "ID", VALUE_LOADED, "before" },
		"put it just before ID, so that ID wins" },
	[FLAG_AFTER] = { "--after", NULL, { "ID", VALUE_LOADED, "after" },
		"put it just after ID, so that it wins over ID" },
	[FLAG_FIRST] = { "--first", NULL, SWITCH("first"),
		"put it at the start, where all others win over it" },
	[FLAG_LAST] = { "--last", NULL, SWITCH("last"),
		"put it at the end, where it wins over all others" },
	[FLAG_CASCADE] = { "--cascade", NULL, SWITCH("cascade"),
		"also unload whatever requires it" },
	[FLAG_KEEP_DEPS] = { "--keep-deps", NULL, SWITCH("keep_deps"),
		"keep its dependencies, as if they had been asked for" },
	[FLAG_ALL] = { "--all", "-a", SWITCH("all"), NULL },
	[FLAG_CHECK] = { "--check", NULL, SWITCH("check"),
		"only compare; the status is 1 if anything differs" },
	[FLAG_FILE] = { "--file", "-f", { "FILE", VALUE_FILE, "list" },
		"take the packs from a list or lock; - is standard input" },
	[FLAG_OUTPUT] = { "--output", "-o", { "FILE", VALUE_PATH }, NULL },
	[FLAG_WINNERS] = { "--winners", NULL, SWITCH(NULL),
		"leave out files that a later pack hides" },
	[FLAG_OFF] = { "--off", NULL, SWITCH("off"),
		"remove the links, and stop keeping them" },
	[FLAG_INITIAL] = { "--initial", NULL, SWITCH(NULL),
		"begin with events for what is there already" },
	[FLAG_STRICT] = { "--strict", NULL, SWITCH("strict"),
		"fail on warnings too" },
	[FLAG_ID] = { "--id", NULL, { "ID", VALUE_TEXT, "id" },
		"install under this id instead of the file's name" },
};
/* clang-format on */

static bool is_spelled(const char *name, const char *spelling, size_t length)
{
	return name && strncmp(name, spelling, length) == 0 && !name[length];
}

enum flag_id flag_find(const char *spelling, size_t length)
{
	for (enum flag_id id = FLAG_NONE + 1; id < FLAG_COUNT; id++) {
		if (is_spelled(flags[id].name, spelling, length) ||
		    is_spelled(flags[id].letter, spelling, length))
			return id;
	}
	return FLAG_NONE;
}

bool flag_is_global(enum flag_id id)
{
	return id > FLAG_NONE && id <= FLAG_VERSION;
}

static const struct flag_use *use_of(const struct command *command, enum flag_id id)
{
	for (size_t i = 0; command && command->flags[i].id; i++) {
		if (command->flags[i].id == id)
			return &command->flags[i];
	}
	return NULL;
}

bool command_takes(const struct command *command, enum flag_id id)
{
	return flag_is_global(id) || use_of(command, id);
}

const char *flag_help(const struct command *command, enum flag_id id)
{
	const struct flag_use *use = use_of(command, id);
	return use && use->help ? use->help : flags[id].help;
}
