#include "cli/core/flags.h"

#include <stddef.h>

const struct flag flag_directory = {
	.name = "--directory",
	.letter = "-C",
	.value = { .label = "DIR", .type = VALUE_FOLDER, .many = true },
	.help = "act as if started in DIR",
};

const struct flag flag_root = {
	.name = "--root",
	.value = { .label = "DIR", .type = VALUE_FOLDER, .many = true },
	.help = "look for packs under DIR; may be repeated",
};

const struct flag flag_config = {
	.name = "--config",
	.value = { .label = "FILE", .type = VALUE_PATH },
	.help = "use this packd.conf",
};

const struct flag flag_profile = {
	.name = "--profile",
	.value = { .label = "NAME", .type = VALUE_PROFILE },
	.help = "use a separate load order for the same packs",
};

const struct flag flag_json = {
	.name = "--json",
	.help = "print one JSON value, errors included",
};

const struct flag flag_no_daemon = {
	.name = "--no-daemon",
	.help = "a packd that has to be started ends with the command",
};

const struct flag flag_fresh = {
	.name = "--fresh",
	.help = "start with nothing loaded, and leave nothing behind",
};

const struct flag flag_no_cache = {
	.name = "--no-cache",
	.help = "a packd that has to be started skips the index cache",
};

const struct flag flag_help = {
	.name = "--help",
	.letter = "-h",
	.help = "show help and examples",
};

const struct flag flag_version = {
	.name = "--version",
	.letter = "-V",
	.help = "show the version",
};

const struct flag *const global_flags[] = {
	&flag_directory, &flag_root,     &flag_config, &flag_profile, &flag_json, &flag_no_daemon,
	&flag_fresh,     &flag_no_cache, &flag_help,   &flag_version, NULL
};

const struct flag flag_dry_run = {
	.name = "--dry-run",
	.letter = "-n",
	.value = { .param = "dry_run" },
	.help = "show what would happen, and change nothing",
};

const struct flag flag_with = {
	.name = "--with",
	.value = { .label = "ID", .type = VALUE_PACK, .param = "with", .many = true },
	.help = "also load this extra; may be repeated",
};

const struct flag flag_without = {
	.name = "--without",
	.value = { .label = "ID", .type = VALUE_PACK, .param = "without", .many = true },
	.help = "skip this recommended pack; may be repeated",
};

const struct flag flag_no_recommends = {
	.name = "--no-recommends",
	.value = { .param = "no_recommends" },
	.help = "skip every recommended pack",
};

const struct flag flag_before = {
	.name = "--before",
	.value = { .label = "ID", .type = VALUE_LOADED, .param = "before" },
	.help = "put it just before ID, so that ID wins",
};

const struct flag flag_after = {
	.name = "--after",
	.value = { .label = "ID", .type = VALUE_LOADED, .param = "after" },
	.help = "put it just after ID, so that it wins over ID",
};

const struct flag flag_all = {
	.name = "--all",
	.letter = "-a",
	.value = { .param = "all" },
};

const struct flag flag_check = {
	.name = "--check",
	.value = { .param = "check" },
	.help = "only compare; the status is 1 if anything differs",
};

const struct flag flag_file = {
	.name = "--file",
	.letter = "-f",
	.value = { .label = "FILE", .type = VALUE_FILE, .param = "list" },
	.help = "take the packs from a list or lock; - is standard input",
};

const struct flag flag_output = {
	.name = "--output",
	.letter = "-o",
	.value = { .label = "FILE", .type = VALUE_PATH },
};

const struct flag flag_null = {
	.name = "--null",
	.letter = "-0",
	.help = "end each line with a NUL, and escape nothing",
};

const struct flag flag_offline = {
	.name = "--offline",
	.value = { .param = "offline" },
	.help = "use only the cache and local folders",
};
