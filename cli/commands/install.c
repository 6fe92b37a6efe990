#include "cli/commands/repositories.h"

#include <string.h>
#include <strings.h>

static const struct flag flag_id = {
	.name = "--id",
	.value = { .label = "ID", .type = VALUE_TEXT, .param = "id" },
	.help = "install under this id instead of the file's name",
};

static const struct flag flag_load = {
	.name = "--load",
	.value = { .param = "load" },
	.help = "load them too",
};

static const struct flag flag_sha256 = {
	.name = "--sha256",
	.value = { .label = "HASH", .type = VALUE_TEXT, .param = "sha256" },
	.help = "refuse the URL's file unless it has this hash",
};

/* By its suffix too, so that a mistyped file is not looked for in the repositories. */
static bool is_file(const char *word)
{
	static const char *const suffixes[] = { ".pack", ".zip", ".pk3", ".7z", ".tar",
		                                ".tgz",  ".gz",  ".bz2", ".xz", ".zst" };
	const char *dot = strrchr(word, '.');
	for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
		if (strcasecmp(dot, suffixes[i]) == 0)
			return true;
	return looks_like_path(word);
}

/* Sorts the operands into the params "files", "urls" and "specs". */
static cJSON *sort_operands(const struct invocation *call)
{
	cJSON *params = params_of(call);
	for (size_t i = 0; i < call->operand_count; i++) {
		const char *word = call->operands[i];
		if (is_url(word))
			put_text(member_array(params, "urls"), NULL, require_utf8(word));
		else if (is_file(word))
			put_text(member_array(params, "files"), NULL, place_of(word));
		else
			put_text(member_array(params, "specs"), NULL, require_utf8(word));
	}
	if (member(params, "sha256") && cJSON_GetArraySize(member(params, "urls")) != 1)
		fail_for_usage(call->command, "--sha256 goes with exactly one URL");
	if (member(params, "id") && member(params, "specs"))
		fail(PACK_ERROR_REFUSED,
		     "--id names a file's pack, but there is no file %s\n  try: give the path of a "
		     "folder or archive",
		     member(params, "specs")->child->valuestring);
	return params;
}

static void download_urls(pack_client *client, const struct invocation *call, cJSON *params)
{
	const cJSON *url;
	cJSON_ArrayForEach (url, member(params, "urls")) {
		cJSON *download =
			agent_params(call, params_only(params, (const char *[]){ "sha256", NULL }));
		put_text(download, "url", url->valuestring);
		put_text(member_array(params, "files"), NULL,
		         member_text(session_call(client, "download", download), "path"));
	}
}

static cJSON *install_files(pack_client *client, const cJSON *params, bool is_trial)
{
	cJSON *install = params_only(params, (const char *[]){ "files", "id", NULL });
	if (is_trial || member(params, "dry_run"))
		put_true(install, "dry_run");
	return session_call(client, "install", install);
}

static void add_installed_ids(pack_client *client, const cJSON *installed, cJSON *specs)
{
	const cJSON *packs = member(session_call(client, "list", NULL), "packs"), *path, *pack;
	cJSON_ArrayForEach (path, member(installed, "paths"))
		cJSON_ArrayForEach (pack, packs)
			if (strcmp(member_text(pack, "path"), path->valuestring) == 0)
				put_text(specs, NULL, member_text(pack, "id"));
}

static int run_install(const struct invocation *call)
{
	cJSON *params = sort_operands(call), *result = NULL;
	cJSON *load = params_only(
		params, (const char *[]){ "specs", "with", "without", "no_recommends", NULL });
	const bool loads = member(params, "load") && !member(params, "dry_run");
	if (member(params, "urls") || member(params, "specs"))
		agent_start(NULL);
	pack_client *client = session_open(call);
	download_urls(client, call, params);
	if (member(params, "specs")) {
		/* A bad file should stop the command before anything is fetched. */
		if (member(params, "files"))
			install_files(client, params, true);
		result = call_fetch(
			client, call,
			params_only(params, (const char *[]){ "specs", "with", "without",
		                                              "no_recommends", "load", "from",
		                                              "allow_plugins", "dry_run", NULL }));
	}
	if (member(params, "files")) {
		cJSON *installed = install_files(client, params, false);
		if (loads)
			add_installed_ids(client, installed, member_array(load, "specs"));
		if (result) {
			append_member(result, installed, "paths");
			append_member(result, installed, "notices");
		}
		result = result ? result : installed;
	}
	if (loads)
		change_after_fetch(client, result, "load", load);
	const int status = print_result(call, result);
	if (!member(params, "load") && !member(params, "dry_run"))
		remark("installed; use packctl load for what is not loaded yet");
	return status;
}

static void print_install(const struct invocation *call, const cJSON *result)
{
	print_rows(&call->command->layout, result);
	if (flag_value(call, &flag_load) && member(result, "changes"))
		print_rows(&(struct table_layout)LAYOUT_CHANGES("the load order stays as it is"),
		           result);
}

const struct command install_command = {
	.name = "install",
	.group = GROUP_AUTHOR,
	.summary = "put packs from files, URLs or repositories into a root",
	.details = "A PACK is a folder, a .pack, .zip, .pk3, tar or 7z file, the URL of such a "
		   "file, or else a SPEC, which is fetched with what it requires and recommends. "
		   "They go into the first writable root, and a copy that they replace goes to its "
		   ".trash.",
	.examples = { "install org.example.maps --load", "install org.example.maps_1.0.pack",
	              "install 'My Mod.pk3' --id org.example.mymod" },
	.mistaken_for = "add get",
	.operands = { { .label = "PACK", .type = VALUE_PATH, .many = true } },
	.flags = { { &flag_load, NULL },
	           { &flag_with, "also fetch this extra; may be repeated" },
	           { &flag_without, NULL },
	           { &flag_no_recommends, NULL },
	           { &flag_from, NULL },
	           { &flag_allow_plugins, NULL },
	           { &flag_offline, NULL },
	           { &flag_sha256, NULL },
	           { &flag_id, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("paths"),
	.print = print_install,
	.run = run_install,
};
