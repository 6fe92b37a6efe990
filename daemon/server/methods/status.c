#include "daemon/engine/status.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/server.h"
#include "libpack/os/clock.h"

#include <unistd.h>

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
	if (snapshot->disabled_index.count)
		json_integer(out, "disabled", (int64_t)snapshot->disabled_index.count);
}

static bool run_status(struct request *request)
{
	const struct server *server = request->call->server;
	const struct engine *engine = request->engine;
	const struct workspace *workspace = request->workspace;
	const struct config *config = &request->snapshot->catalog->config;
	const struct indexer_status index = engine->index_status;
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
	json_text(out, "links", engine->links_path[0] ? engine->links_path : NULL);
	json_integer(out, "uptime", (clock_ms() - server->started_ms) / 1000);
	json_integer(out, "clients", (int64_t)server->connection_count);
	add_counts(out, request->snapshot);
	const char *bisect = engine_bisect_text(engine, request->arena);
	if (bisect)
		json_text(out, "bisect", bisect);
	json_text(out, "watching", index.limit ? "polling" : "inotify");
	json_integer(out, "watches", (int64_t)index.watches);
	json_text(out, "cache",
	          !server->uses_cache ? "off"
	          : index.from_cache  ? "loaded"
	                              : "built");
	const text_list problems = engine_problems(engine, request->arena);
	json_texts(out, "problems", problems.at, problems.count);
	request->omits_notices = true;
	const text_list *deferred = &request->snapshot->catalog->deferred;
	if (deferred->count)
		report_notice(&request->report, "still reading %s: the counts may change",
		              texts_join(request->arena, deferred, ", ", 3));
	return true;
}

const struct method method_status = { "status", LANE_ORDER, NULL, run_status };
