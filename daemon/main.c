/* packd: the command line, and the steps from start to exit. See packd(8). */
#include "daemon/index/archive/listing.h"
#include "daemon/server/limits.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/profiles.h"
#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/common/protocol.h"
#include "libpack/os/locale.h"
#include "libpack/os/memory.h"
#include "libpack/os/process.h"

#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_FAILED = 4, IDLE_SECONDS = 600 };

static const char usage[] =
	"usage: packd [--root DIR]... [--config FILE] [--profile NAME] [OPTION]...\n"
	"\n"
	"Serves a workspace's packs and load order, in the foreground. packctl and libpack\n"
	"start a packd by themselves, so run it by hand only to watch it or to supervise it.\n"
	"\n"
	"  --root DIR       a folder of packs; may be repeated\n"
	"  --config FILE    a packd.conf\n"
	"  -C DIR           look for the workspace from DIR\n"
	"  --profile NAME   a separate state for the same roots\n"
	"  --home DIR       keep socket, state and cache in DIR, as PACK_HOME does\n"
	"  --no-cache       neither read nor write the index cache\n"
	"  --idle SECONDS   exit after that long without a client or a link folder\n"
	"  -q, --quiet      log only warnings and errors\n"
	"  -h, --help, --version\n"
	"\n"
	"example: packd --root ~/games/packs --profile editor\n";

struct arguments {
	pack_options options;
	const char **roots;
	size_t root_count;
	bool quiet;
};

static bool set_lifetime(struct server *server, const char *word, pack_error *error)
{
	static const char *const words[] = { [LIFETIME_LASTING] = "lasting",
		                             [LIFETIME_TRANSIENT] = "transient",
		                             [LIFETIME_FRESH] = "fresh" };
	for (enum lifetime lifetime = LIFETIME_LASTING; lifetime < COUNT_OF(words); lifetime++)
		if (strcmp(word, words[lifetime]) == 0)
			server->lifetime = lifetime;
	if (server->lifetime == LIFETIME_LASTING && !server->idle_limit_ms)
		server->idle_limit_ms = IDLE_SECONDS * 1000;
	return (server->lifetime != LIFETIME_FOREGROUND &&
	        fcntl(STARTER_FD, F_SETFD, FD_CLOEXEC) == 0) ||
	       error_set(error, PACK_ERROR_USAGE, "--started is for libpack only");
}

static bool set_idle_limit(struct server *server, const char *text, pack_error *error)
{
	char *end;
	const long seconds = strtol(text, &end, 10);
	if (*end || seconds <= 0 || seconds > INT32_MAX)
		return error_set(error, PACK_ERROR_USAGE,
		                 "--idle needs a number of seconds, not \"%s\"", text);
	server->idle_limit_ms = (int64_t)seconds * 1000;
	return true;
}

static bool take_option(int option, struct arguments *arguments, struct server *server,
                        pack_error *error)
{
	switch (option) {
	case 'r':
		arguments->roots[arguments->root_count++] = optarg;
		return true;
	case 'c':
		arguments->options.config = optarg;
		return true;
	case 'p':
		arguments->options.profile = optarg;
		return true;
	case 'H':
		arguments->options.home = optarg;
		return true;
	case 'n':
		server->uses_cache = false;
		return true;
	case 'q':
		arguments->quiet = true;
		return true;
	case 'C':
		return chdir(optarg) == 0 || error_errno(error, "cannot go to %s", optarg);
	case 'i':
		return set_idle_limit(server, optarg, error);
	case 's':
		return set_lifetime(server, optarg, error);
	case 'h':
	case 'V':
		fputs(option == 'h' ? usage : "packd " PACK_VERSION "\n", stdout);
		return error_set(error, fflush(stdout) == 0 ? PACK_OK : PACK_ERROR_IO,
		                 "cannot write");
	default:
		return error_set(error, PACK_ERROR_USAGE, "try: packd --help");
	}
}

/* Also false, with the code PACK_OK, once --help or --version has been answered. */
static bool read_arguments(int argc, char **argv, struct arguments *arguments,
                           struct server *server, pack_error *error)
{
	static const struct option known[] = {
		{ "root", required_argument, NULL, 'r' },
		{ "config", required_argument, NULL, 'c' },
		{ "profile", required_argument, NULL, 'p' },
		{ "home", required_argument, NULL, 'H' },
		{ "idle", required_argument, NULL, 'i' },
		{ "started", required_argument, NULL, 's' },
		{ "no-cache", no_argument, NULL, 'n' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, "C:hq", known, NULL)) != -1;)
		if (!take_option(option, arguments, server, error))
			return false;
	if (optind < argc)
		return error_set(
			error, PACK_ERROR_USAGE,
			"\"%s\" is no option\n  try: packd --help; commands are for packctl",
			argv[optind]);
	/* A starter has found the workspace already, even if that has no roots. */
	if (arguments->root_count ||
	    (server->lifetime != LIFETIME_FOREGROUND && !arguments->options.config))
		arguments->options.roots = arguments->roots;
	return true;
}

/* A packd that lasts must not be its starter's child. One that ends with its starter stays so, and
 * is reaped by it: a container may have no init that would. */
static bool leave_starter(enum lifetime lifetime, pack_error *error)
{
	os_close_from(STARTER_FD + 1);
	setsid(); /* fails harmlessly where the starter could do that for us */
	const pid_t child = lifetime == LIFETIME_LASTING ? fork() : 0;
	if (child > 0)
		_exit(EXIT_SUCCESS);
	return child == 0 || error_errno(error, "cannot start packd");
}

/* Each thread would reserve a heap of its own, which a limit on address space has no room for. */
static void limit_heaps(void)
{
	struct rlimit space;
	if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
		os_use_single_heap();
}

static bool start(struct server *server, const struct arguments *arguments, pack_error *error)
{
	const bool in_background = server->lifetime != LIFETIME_FOREGROUND;
	struct workspace *workspace = &server->workspace;
	char log_path[PATH_MAX];
	if (!occupy_standard_descriptors())
		return error_errno(error, "cannot open /dev/null");
	/* A packd that is stuck with its starter's limits must not go on to serve others. */
	if (in_background && !limits_reset() && server->lifetime == LIFETIME_LASTING)
		server->lifetime = LIFETIME_TRANSIENT;
	limit_heaps();
	os_keep_spare_heap();
	os_locale_init();
	/* These come as errors of the calls instead. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if ((in_background && !leave_starter(server->lifetime, error)) ||
	    !loop_open(&server->loop, error))
		return false;
	loop_catch_signals(&server->loop);
	os_reserve_descriptors();
	if (!workspace_find(workspace, &arguments->options, error) ||
	    !claim_take(&server->claim, workspace, error))
		return false;
	workspace->temporary = server->lifetime == LIFETIME_FRESH;
	if (chdir("/") != 0)
		return error_errno(error, "cannot go to /");
	if (in_background && workspace_file(workspace, LOG_FILE, log_path))
		log_to_file(log_path);
	log_open(arguments->quiet ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO);
	archive_set_cache_folder(workspace->cache_folder);
	return server_open(server, error);
}

static void report_failure(const struct server *server, const pack_error *error)
{
	fprintf(stderr, "packd: %s\n", error->message);
	if (server->lifetime == LIFETIME_FOREGROUND)
		return;
	struct buffer line = { 0 };
	rpc_write_refusal(&line, error->code, error->message);
	if (!line.failed)
		write_all(STARTER_FD, line.data, line.length);
	buffer_free(&line);
}

static int status_of(const pack_error *error)
{
	if (error->code == PACK_OK)
		return EXIT_SUCCESS;
	return error->code == PACK_ERROR_USAGE || error->code == PACK_ERROR_NO_WORKSPACE
	               ? EXIT_USAGE
	               : EXIT_FAILED;
}

int main(int argc, char **argv)
{
	static struct server server = SERVER_INITIAL;
	server.methods = all_methods;
	struct arguments arguments = { .roots = calloc((size_t)argc + 1, sizeof(char *)) };
	pack_error error = { 0 };
	const bool started = (arguments.roots || error_memory(&error)) &&
	                     read_arguments(argc, argv, &arguments, &server, &error) &&
	                     start(&server, &arguments, &error);
	if (!started) {
		claim_stop_listening(&server.claim, &server.workspace);
		if (error.code != PACK_OK)
			report_failure(&server, &error);
	} else if (server_run(&server, server.lifetime == LIFETIME_FOREGROUND ? -1 : STARTER_FD,
	                      &error)) {
		error.code = PACK_OK;
		log_message(LOG_LEVEL_INFO, "stopped");
	} else {
		log_message(LOG_LEVEL_ERROR, "%s", error.message);
	}
	if (server.workspace.temporary && server.workspace.home)
		remove_tree(AT_FDCWD, server.workspace.home);
	if (claim_holds(&server.claim, &server.workspace) && !server.engine.links_path[0] &&
	    profile_is_unsaved(&server.workspace))
		profile_discard(&server.workspace);
	close_quietly(server.claim.lock);
	server_close(&server);
	workspace_free(&server.workspace);
	free(arguments.roots);
	return status_of(&error);
}
