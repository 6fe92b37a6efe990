/* Bytes on a connection to a packd with a few packs. Whatever comes back must be lines of JSON.
 * Methods that would read or write at a path of the input's choosing have only their params bound.
 */
#include "daemon/server/connection.h"
#include "daemon/server/methods/methods.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_METHODS = 128, MOST_BYTES = 65536 /* which a socket holds */ };

static struct server packd = SERVER_INITIAL;
static char top[] = "/tmp/packd-fuzz-XXXXXX";

static void clean_up(void)
{
	remove_tree(AT_FDCWD, top);
}

static void write_pack(struct arena *arena, const char *name, const char *info)
{
	const char *folder = arena_printf(arena, "%s/packs/%s.pack", top, name);
	REQUIRE(make_folders(folder, 0700) &&
	        replace_file(folder, "Info", info, strlen(info), false, NULL) == REPLACE_DONE);
}

static bool refuse(struct request *request)
{
	return report_fail(&request->report, PACK_ERROR_REFUSED, "not run");
}

/* A change is a dry run, so that no input affects the next. */
static bool run_dry(struct request *request)
{
	static const cJSON yes = { .type = cJSON_True };
	const struct method *const *real = all_methods;
	while ((*real)->name != request->method->name)
		real++;
	for (size_t i = 0; (*real)->params[i].name; i++)
		if (strcmp((*real)->params[i].name, "dry_run") == 0)
			request->params[i] = &yes;
	return (*real)->run(request);
}

static const struct method *const *harmless_methods(void)
{
	static struct method copies[MOST_METHODS];
	static const struct method *methods[MOST_METHODS];
	for (size_t i = 0; all_methods[i]; i++) {
		const struct method *method = all_methods[i];
		copies[i] = *method;
		methods[i] = &copies[i];
		if (method == &method_load || method == &method_unload || method == &method_move ||
		    method == &method_apply || method == &method_undo || method == &method_upgrade)
			copies[i].run = run_dry;
		else if (method->lane > LANE_SOLVE && method != &method_release &&
		         method != &method_diff)
			copies[i].run = refuse;
	}
	return methods;
}

static void start_packd(void)
{
	struct arena arena = { 0 };
	pack_error error;
	REQUIRE(mkdtemp(top) && atexit(clean_up) == 0);
	write_pack(&arena, "a",
	           "title: A\ntags: t\nrequires <b>\nextras <a.n>\nasset m { path = x }");
	write_pack(&arena, "a.pack/n", "alias: x\nconflicts <b_1>");
	write_pack(&arena, "b_1", "alias: x");
	write_pack(&arena, "b_2", "loadAfter <a.n>");
	write_pack(&arena, "c", "}");
	const char *roots[] = { arena_path(&arena, top, "packs"), NULL };
	const pack_options options = { .roots = roots,
		                       .home = arena_path(&arena, top, "home"),
		                       .profile = "" };
	packd.methods = harmless_methods();
	REQUIRE(loop_open(&packd.loop, &error) &&
	        workspace_find(&packd.workspace, &options, &error) &&
	        claim_take(&packd.claim, &packd.workspace, &error) && server_open(&packd, &error));
	packd.dispatcher.workers.limit = 0;
	packd.listener.wanted = 0;
	arena_free(&arena);
}

static void check_lines(const struct buffer *replies)
{
	for (size_t at = 0, length; at < replies->length; at += length + 1) {
		length = strcspn(replies->data + at, "\n");
		REQUIRE(replies->data[at + length] == '\n');
		cJSON *reply = json_parse(replies->data + at, length, NULL);
		REQUIRE(json_get_text(cJSON_IsArray(reply) ? reply->child : reply, "jsonrpc"));
		cJSON_Delete(reply);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!packd.methods)
		start_packd();
	int ends[2];
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	REQUIRE(write_all(ends[0], data, size < MOST_BYTES ? size : MOST_BYTES) &&
	        shutdown(ends[0], SHUT_WR) == 0);
	struct buffer replies = { 0 };
	packd.is_stopping = false;
	connection_open(&packd, ends[1], 1);
	while (packd.connections) {
		struct connection *connection = packd.connections;
		/* A real packd would have ended, with the lines after "stop" unread. */
		if (packd.is_stopping)
			connection_schedule(connection);
		packd.is_stopping = false;
		dispatch_advance(&packd);
		REQUIRE(loop_turn(&packd.loop, 0, NULL));
		dispatch_collect(&packd);
		char block[4096];
		for (ssize_t got; (got = read(ends[0], block, sizeof block)) > 0;)
			buffer_add(&replies, block, (size_t)got);
		/* An observer would be kept while it listens, and a follower until a change. */
		const bool listens = connection->subscriptions && connection->input_ended;
		if ((listens || connection->follower.is_waiting) &&
		    !connection_unsent(connection)) {
			connection_hang_up(connection);
			connection_schedule(connection);
		}
		connections_tend(&packd);
	}
	check_lines(&replies);
	buffer_free(&replies);
	close(ends[0]);
	return 0;
}
