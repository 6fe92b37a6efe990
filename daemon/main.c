/* packd: the command line, and the steps from start to exit. See packd(8). */
#include "daemon/server/loop.h"
#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/common/protocol.h"

#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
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

struct settings {
	pack_options options;
	const char **roots;
	size_t root_count;
	bool quiet;
};

static bool set_lifetime(struct daemon *daemon, const char *word, pack_error *error)
{
	static const char *const words[] = { [LIFETIME_LASTING] = "lasting",
		                             [LIFETIME_TRANSIENT] = "transient",
		                             [LIFETIME_FRESH] = "fresh" };
	for (enum lifetime lifetime = LIFETIME_LASTING; lifetime < COUNT_OF(words); lifetime++)
		if (strcmp(word, words[lifetime]) == 0)
			daemon->lifetime = lifetime;
	if (daemon->lifetime == LIFETIME_LASTING && !daemon->idle_limit_ms)
		daemon->idle_limit_ms = IDLE_SECONDS * 1000;
	return (daemon->lifetime != LIFETIME_FOREGROUND &&
	        fcntl(STARTER_FD, F_SETFD, FD_CLOEXEC) == 0) ||
	       error_set(error, PACK_ERROR_USAGE, "--started is for libpack only");
}

static bool set_idle_limit(struct daemon *daemon, const char *text, pack_error *error)
{
	char *end;
	const long seconds = strtol(text, &end, 10);
	if (*end || seconds <= 0 || seconds > INT32_MAX)
		return error_set(error, PACK_ERROR_USAGE,
		                 "--idle needs a number of seconds, not \"%s\"", text);
	daemon->idle_limit_ms = (int64_t)seconds * 1000;
	return true;
}

static bool take_option(int option, struct settings *settings, struct daemon *daemon,
                        pack_error *error)
{
	switch (option) {
	case 'r':
		settings->roots[settings->root_count++] = optarg;
		return true;
	case 'c':
		settings->options.config = optarg;
		return true;
	case 'p':
		settings->options.profile = optarg;
		return true;
	case 'H':
		settings->options.home = optarg;
		return true;
	case 'n':
		daemon->uses_cache = false;
		return true;
	case 'q':
		settings->quiet = true;
		return true;
	case 'C':
		return chdir(optarg) == 0 || error_errno(error, "cannot go to %s", optarg);
	case 'i':
		return set_idle_limit(daemon, optarg, error);
	case 's':
		return set_lifetime(daemon, optarg, error);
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
static bool read_arguments(int argc, char **argv, struct settings *settings, struct daemon *daemon,
                           pack_error *error)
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
		if (!take_option(option, settings, daemon, error))
			return false;
	if (optind < argc)
		return error_set(
			error, PACK_ERROR_USAGE,
			"\"%s\" is no option\n  try: packd --help; commands are for packctl",
			argv[optind]);
	/* A starter has found the workspace already, even if that has no roots. */
	if (settings->root_count ||
	    (daemon->lifetime != LIFETIME_FOREGROUND && !settings->options.config))
		settings->options.roots = settings->roots;
	return true;
}

/* A packd that lasts must not be its starter's child. One that ends with its starter stays so, and
 * is reaped by it: a container may have no init that would. */
static bool leave_starter(enum lifetime lifetime, pack_error *error)
{
	closefrom(STARTER_FD + 1);
	const pid_t child = lifetime == LIFETIME_LASTING ? fork() : 0;
	if (child > 0)
		_exit(EXIT_SUCCESS);
	return child == 0 || error_errno(error, "cannot start packd");
}

/* Each thread would reserve a heap of its own, which a limit on address space has no room for. */
static void suit_memory_limit(void)
{
#ifdef M_ARENA_MAX
	struct rlimit space;
	if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
#endif
}

static bool start(struct daemon *daemon, const struct settings *settings, pack_error *error)
{
	const bool in_background = daemon->lifetime != LIFETIME_FOREGROUND;
	const struct workspace *workspace = &daemon->workspace;
	char log_path[PATH_MAX];
	suit_memory_limit();
	loop_block_signals();
	if ((in_background && !leave_starter(daemon->lifetime, error)) ||
	    !workspace_find(&daemon->workspace, &settings->options, error) ||
	    !claim_take(&daemon->claim, workspace, error))
		return false;
	daemon->workspace.temporary = daemon->lifetime == LIFETIME_FRESH;
	if (chdir("/") != 0)
		return error_errno(error, "cannot go to /");
	if (in_background && workspace_file(workspace, LOG_FILE, log_path))
		log_to_file(log_path);
	log_open(settings->quiet ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO);
	if (!daemon_open(daemon, error))
		return false;
	const struct catalog *catalog = daemon->snapshot->catalog;
	log_message(LOG_LEVEL_INFO,
	            "packd " PACK_VERSION " serves %s at %s: %zu packs, %zu invalid",
	            workspace->identity, workspace->socket,
	            catalog->packs.count - catalog->invalid_count, catalog->invalid_count);
	return true;
}

static void tell_failure(const struct daemon *daemon, const pack_error *error)
{
	fprintf(stderr, "packd: %s\n", error->message);
	if (daemon->lifetime == LIFETIME_FOREGROUND)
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
	static struct daemon daemon = { .uses_cache = true,
		                        .claim = { .lock = -1, .listener = -1 },
		                        .lanes = LANES_INITIAL };
	struct settings settings = { .roots = calloc((size_t)argc + 1, sizeof(char *)) };
	pack_error error = { 0 };
	const bool started = (settings.roots || error_memory(&error)) &&
	                     read_arguments(argc, argv, &settings, &daemon, &error) &&
	                     start(&daemon, &settings, &error);
	if (!started) {
		claim_stop_listening(&daemon.claim, &daemon.workspace);
		if (error.code != PACK_OK)
			tell_failure(&daemon, &error);
	} else if (loop_run(&daemon, daemon.lifetime == LIFETIME_FOREGROUND ? -1 : STARTER_FD,
	                    &error)) {
		error.code = PACK_OK;
		log_message(LOG_LEVEL_INFO, "stopped");
	} else {
		log_message(LOG_LEVEL_ERROR, "%s", error.message);
	}
	if (daemon.workspace.temporary && daemon.workspace.home)
		remove_tree(AT_FDCWD, daemon.workspace.home);
	close_quietly(daemon.claim.lock);
	daemon_close(&daemon);
	workspace_free(&daemon.workspace);
	free(settings.roots);
	return status_of(&error);
}
