/* Bytes on a connection to a packd with a few packs. Whatever comes back must be lines of JSON.
 * Methods that would read or write at a path of the input's choosing have only their params bound.
 */
#include "daemon/server/connection.h"
#include "daemon/server/methods/methods.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static struct daemon packd = { .claim = { .lock = -1, .listener = -1 }, .lanes = LANES_INITIAL };
static char top[] = "/tmp/packd-fuzz-XXXXXX";

static void clean_up(void)
{
	remove_tree(AT_FDCWD, top);
}

static void write_pack(struct arena *arena, const char *name, const char *info)
{
	const char *folder = arena_printf(arena, "%s/packs/%s.pack", top, name);
	if (!make_folders(folder, 0700) ||
	    replace_file(folder, "Info", info, strlen(info), false, NULL) != REPLACE_DONE)
		abort();
}

static void start_packd(void)
{
	struct arena arena = { 0 };
	pack_error error;
	if (!mkdtemp(top) || atexit(clean_up) != 0)
		abort();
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
	if (!workspace_find(&packd.workspace, &options, &error) ||
	    !claim_take(&packd.claim, &packd.workspace, &error) || !daemon_open(&packd, &error))
		abort();
	arena_free(&arena);
}

/* Runs the waiting call here. A change is a dry run, so that no input affects the next. */
static void run_waiting(struct call *call)
{
	static const cJSON yes = { .type = cJSON_True };
	const struct method *method = call->request.method;
	const bool is_change = method == &method_load || method == &method_unload ||
	                       method == &method_move || method == &method_apply ||
	                       method == &method_undo;
	packd.lanes.waiting[method->lane].first = NULL;
	for (size_t i = 0; is_change && method->params[i].name; i++)
		if (strcmp(method->params[i].name, "dry_run") == 0)
			call->request.params[i] = &yes;
	call_begin(call);
	if (is_change || method == &method_hold || method == &method_release ||
	    method == &method_order || method == &method_why || method == &method_graph ||
	    method == &method_diff)
		call_run(call);
	else
		call_fail(call, PACK_ERROR_REFUSED, "not run");
	call->finish(call);
}

static void check_lines(const struct buffer *replies)
{
	for (size_t at = 0, length; at < replies->length; at += length + 1) {
		length = strcspn(replies->data + at, "\n");
		cJSON *reply = json_parse(replies->data + at, length, NULL);
		if (!json_get_text(cJSON_IsArray(reply) ? reply->child : reply, "jsonrpc"))
			abort();
		cJSON_Delete(reply);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!packd.snapshot)
		start_packd();
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
	    !write_all(ends[0], data, size < 65536 ? size : 65536) ||
	    shutdown(ends[0], SHUT_WR) != 0)
		abort();
	struct connection *connection = connection_create(&packd, ends[1], 1);
	struct buffer replies = { 0 };
	while (!connection->closed) {
		packd.stopping = false;
		connection_read(connection);
		connection_advance(connection);
		if (connection->call)
			run_waiting(connection->call);
		char block[4096];
		for (ssize_t got; (got = read(ends[0], block, sizeof block)) > 0;)
			buffer_add(&replies, block, (size_t)got);
		/* An observer would be kept for as long as it listens. */
		if (connection->subscriptions && connection->input_ended &&
		    !connection_unsent(connection))
			connection_hang_up(connection);
	}
	check_lines(&replies);
	buffer_free(&replies);
	packd.connections = NULL;
	packd.connection_count = 0;
	connection_free(connection);
	close(ends[0]);
	return 0;
}
