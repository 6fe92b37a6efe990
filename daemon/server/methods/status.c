#include "daemon/index/catalog/indexer.h"
#include "daemon/order/resolve/resolve.h"
#include "daemon/server/daemon.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "libpack/common/clock.h"

#include <unistd.h>

enum { TOLD_OF_A_KIND = 20 };

static void add_some(struct arena *arena, text_list *problems, const text_list *more,
                     const char *kind)
{
	for (size_t i = 0; i < more->count && i < TOLD_OF_A_KIND; i++)
		LIST_ADD(arena, problems, more->at[i]);
	if (more->count > TOLD_OF_A_KIND)
		LIST_ADD(arena, problems,
		         arena_printf(arena, "%zu more %s\n  try: packctl check",
		                      more->count - TOLD_OF_A_KIND, kind));
}

static void add_daemon_problems(struct arena *arena, const struct daemon *daemon,
                                text_list *problems)
{
	const struct indexer_status index = indexer_status(daemon->indexer);
	daemon_standing_notices(daemon, arena, problems);
	const text_list damaged = store_damaged_files(arena, daemon->workspace.state_folder);
	LIST_EACH (path, &damaged)
		LIST_ADD(arena, problems,
		         arena_printf(arena,
		                      "a damaged saved state is kept as %s\n  try: removing it, "
		                      "once the load order is as you want it",
		                      *path));
	if (daemon->links_problem.code)
		LIST_ADD(arena, problems, daemon->links_problem.message);
	if (daemon->links_gaps.code)
		LIST_ADD(arena, problems, daemon->links_gaps.message);
	if (index.limit)
		LIST_ADD(arena, problems,
		         arena_printf(
				 arena,
				 "polling %zu folders and files, since the limit %s is reached: "
				 "changes may be seen late\n  try: raising it with sysctl, or "
				 "packctl "
				 "rescan after a change",
				 index.polled, index.limit));
}

static text_list problems_of(struct request *request)
{
	struct arena *arena = request->arena;
	const struct catalog *catalog = request->snapshot->catalog;
	text_list problems = { 0 }, invalid = { 0 };
	add_daemon_problems(arena, request->call->daemon, &problems);
	const text_list broken = state_audit(arena, catalog, &request->snapshot->order);
	add_some(arena, &problems, &broken, "problems with loaded packs");
	for (size_t i = 0; i < catalog->packs.count; i++)
		if (catalog->packs.at[i]->invalid)
			LIST_ADD(arena, &invalid, invalid_text(arena, catalog->packs.at[i]));
	add_some(arena, &problems, &invalid, "invalid packs");
	add_some(arena, &problems, &catalog->warnings, "skipped paths");
	return problems;
}

static void add_counts(struct buffer *out, const struct snapshot *snapshot)
{
	const struct catalog *catalog = snapshot->catalog;
	int64_t missing = 0, held = 0;
	LIST_EACH (member, &snapshot->order.members) {
		missing += !member->pack;
		held += member->held;
	}
	json_integer(out, "packs", (int64_t)(catalog->packs.count - catalog->invalid_count));
	json_integer(out, "invalid", (int64_t)catalog->invalid_count);
	json_integer(out, "loaded", (int64_t)snapshot->order.members.count - missing);
	json_integer(out, "missing", missing);
	json_integer(out, "held", held);
}

static bool run_status(struct request *request)
{
	const struct daemon *daemon = request->call->daemon;
	const struct workspace *workspace = request->workspace;
	const struct config *config = &request->snapshot->catalog->config;
	const struct indexer_status index = indexer_status(daemon->indexer);
	struct buffer *out = request->result;
	json_integer(out, "pid", getpid());
	json_text(out, "version", PACK_VERSION);
	json_text(out, "workspace", workspace->identity);
	json_text(out, "config", workspace->config);
	json_text(out, "profile", workspace->profile);
	json_text(out, "home", workspace->home);
	json_texts(out, "roots", config->roots.at, config->roots.count);
	json_text(out, "socket", workspace->socket);
	json_text(out, "state", workspace->state_folder);
	json_text(out, "links", daemon->links_path[0] ? daemon->links_path : NULL);
	json_integer(out, "uptime", (clock_ms() - daemon->started_ms) / 1000);
	json_integer(out, "clients", (int64_t)daemon->connection_count);
	add_counts(out, request->snapshot);
	json_text(out, "watching", index.limit ? "polling" : "inotify");
	json_integer(out, "watches", (int64_t)index.watches);
	json_text(out, "cache",
	          !daemon->uses_cache ? "off"
	          : index.from_cache  ? "loaded"
	                              : "built");
	const text_list problems = problems_of(request);
	json_texts(out, "problems", problems.at, problems.count);
	return true;
}

const struct method method_status = { "status", LANE_LOOP, NULL, run_status };
