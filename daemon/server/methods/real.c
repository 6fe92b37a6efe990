/* What a program that is about to be started needs: its environment, and real paths. */
#include "daemon/engine/engine.h"
#include "daemon/publish/links/extract.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "libpack/common/unicode.h"

#include <string.h>

/* Adds `key`, and "hex" too if JSON cannot hold those bytes. */
static void describe_bytes(struct request *request, const char *key, const char *bytes)
{
	const size_t length = strlen(bytes);
	json_text(request->result, key, bytes);
	if (!utf8_is_valid(bytes, length))
		describe_hex(request, bytes, length);
}

static void describe_variable(struct request *request, const char *name, const char *value)
{
	json_object(request->result, NULL);
	json_text(request->result, "name", name);
	describe_bytes(request, "value", value ? value : "");
	json_end_object(request->result);
}

static bool run_environment(struct request *request)
{
	const struct workspace *workspace = request->workspace;
	const struct config *config = &request->snapshot->catalog->config;
	const text_list roots = workspace->config ? (text_list){ 0 } : config->roots;
	LIST_EACH (root, &roots) {
		if (strchr(*root, ':'))
			return report_fail(&request->report, PACK_ERROR_USAGE,
			                   "PACK_PATH cannot pass on the root %s, as it has a ':'\n"
			                   "  try: naming the root in a packd.conf",
			                   *root);
	}
	json_array(request->result, "variables");
	describe_variable(request, "PACK_CONFIG", workspace->config);
	describe_variable(request, "PACK_PATH", texts_join(request->arena, &roots, ":", SIZE_MAX));
	describe_variable(request, "PACK_HOME", workspace->home);
	describe_variable(request, "PACK_PROFILE", workspace->profile);
	json_end_array(request->result);
	const bool is_kept = same_text(config->links, request->engine->links_path);
	json_text(request->result, "unkept_links", is_kept ? NULL : config->links);
	return true;
}

const struct method method_environment = { "environment", LANE_ORDER, NULL, run_environment };

static bool begin_extraction(struct request *request, struct extraction *work)
{
	const char *into = param_text(request, "into");
	*work = (struct extraction){
		.folder = into ? into
		               : arena_path(request->arena, request->workspace->cache_folder,
		                            EXTRACTED_NAME),
		.report = &request->report,
		.is_shared = !into,
	};
	return !into || *into == '/' ||
	       report_fail(&request->report, PACK_ERROR_USAGE, "%s is not an absolute path", into);
}

static bool end_extraction(struct request *request, const struct extraction *work)
{
	if (work->is_shared)
		extract_prune(work, request->snapshot->catalog);
	if (work->is_shared && work->has_added && request->workspace->temporary)
		report_notice(&request->report,
		              "what was taken out of archives lasts only as long as --fresh does\n"
		              "  try: {paths} or {files:GLOB} in packctl run");
	return true;
}

static bool run_real_packs(struct request *request)
{
	struct extraction work;
	struct state order;
	if (!begin_extraction(request, &work) || !param_order(request, &order))
		return false;
	work.dry_run = param_flag(request, "dry_run");
	json_array(request->result, "packs");
	LIST_EACH (member, &order.members) {
		if (!member->pack)
			continue;
		const char *path = extract_pack(&work, member->pack);
		if (!path)
			return false;
		json_object(request->result, NULL);
		json_text(request->result, "id", member->pack->id.text);
		json_text(request->result, "version", member->pack->version_text);
		describe_bytes(request, "path", path);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return end_extraction(request, &work);
}

static const struct param packs_params[] = {
	{ "specs", PARAM_TEXTS, false },
	{ "list", PARAM_FILE, false },
	{ "into", PARAM_TEXT, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_real_packs = { "real_packs", LANE_JOB, packs_params, run_real_packs };

static bool run_real_files(struct request *request)
{
	const struct name id = name_of(request->arena, param_text(request, "id"));
	const struct provided *provided = snapshot_provider(request->snapshot, &id);
	if (!provided)
		return report_fail(&request->report, PACK_ERROR_NOT_FOUND,
		                   "%s is not loaded\n  try: packctl order", id.text);
	const text_list paths = param_texts(request, "paths");
	text_list real = { 0 };
	struct extraction work;
	if (!begin_extraction(request, &work) ||
	    !extract_files(&work, provided->pack, &paths, &real))
		return false;
	json_array(request->result, "files");
	LIST_EACH (path, &real) {
		json_object(request->result, NULL);
		describe_bytes(request, "path", *path);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return end_extraction(request, &work);
}

static const struct param files_params[] = {
	{ "id", PARAM_TEXT, true },
	{ "paths", PARAM_TEXTS, true },
	{ "into", PARAM_TEXT, false },
	{ 0 },
};

const struct method method_real_files = { "real_files", LANE_JOB, files_params, run_real_files };

static bool run_real_links(struct request *request)
{
	struct extraction work;
	if (!begin_extraction(request, &work))
		return false;
	const char *place = arena_path(request->arena, work.folder, "links");
	json_text(request->result, "path", place);
	return extract_links(&work, request->snapshot, place);
}

static const struct param links_params[] = { { "into", PARAM_TEXT, true }, { 0 } };

const struct method method_real_links = { "real_links", LANE_JOB, links_params, run_real_links };
