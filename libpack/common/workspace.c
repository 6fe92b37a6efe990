#include "libpack/common/workspace.h"

#include "libpack/common/io.h"
#include "libpack/common/protocol.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIG_NAME "packd.conf"

enum { PROFILE_NAME_LIMIT = 64 };

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

/* The XDG specification has relative paths ignored. */
static const char *xdg_variable(const char *name)
{
	const char *value = variable(name);
	return value && *value == '/' ? value : NULL;
}

static char *joined(const char *first, const char *second)
{
	struct buffer path = { 0 };
	buffer_add_text(&path, first);
	buffer_add_text(&path, second);
	return buffer_take(&path);
}

/* Resolves as much of a path as exists, so that a folder has the same name while it is missing. */
static char *real_path(const char *path, size_t length, pack_error *error)
{
	char known[PATH_MAX], real[PATH_MAX];
	if (length >= sizeof known) {
		error_format(error, PACK_ERROR_USAGE, "the path %.60s... is too long", path);
		return NULL;
	}
	size_t end = length;
	for (;;) {
		snprintf(known, sizeof known, "%.*s", (int)end, path);
		if (realpath(end ? known : *path == '/' ? "/" : ".", real))
			break;
		if (!end || errno == ENOMEM) {
			error_format_errno(error, "cannot find %.*s", (int)length, path);
			return NULL;
		}
		do
			end--;
		while (end && path[end] != '/');
	}
	struct buffer result = { 0 };
	buffer_add_text(&result, end < length && strcmp(real, "/") == 0 ? "" : real);
	for (size_t part; end < length; end += part + 1) {
		const char *slash = memchr(path + end, '/', length - end);
		part = slash ? (size_t)(slash - path) - end : length - end;
		if (part > 1 || (part == 1 && path[end] != '.'))
			buffer_printf(&result, "/%.*s", (int)part, path + end);
	}
	char *text = buffer_take(&result);
	if (!text)
		error_memory(error);
	return text;
}

static bool is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* ---- Which workspace ---- */

static bool add_root(struct workspace *workspace, const char *path, size_t length,
                     pack_error *error)
{
	char **roots = realloc(workspace->roots, (workspace->root_count + 1) * sizeof *roots);
	if (!roots)
		return error_memory(error);
	workspace->roots = roots;
	char *root = real_path(path, length, error);
	if (!root)
		return false;
	for (size_t i = 0; i < workspace->root_count; i++) {
		if (strcmp(roots[i], root) == 0) {
			free(root);
			return true;
		}
	}
	roots[workspace->root_count++] = root;
	return true;
}

/* `list` is separated by colons. */
static bool add_roots(struct workspace *workspace, const char *list, pack_error *error)
{
	for (size_t length; *list; list += length + (list[length] == ':')) {
		length = strcspn(list, ":");
		if (length && !add_root(workspace, list, length, error))
			return false;
	}
	return true;
}

/* Adds the `subfolder` of each absolute path in such a list, where that exists. */
static bool add_subfolders(struct workspace *workspace, const char *list, const char *subfolder,
                           pack_error *error)
{
	for (size_t length; *list; list += length + (list[length] == ':')) {
		char path[PATH_MAX];
		length = strcspn(list, ":");
		const size_t size =
			(size_t)snprintf(path, sizeof path, "%.*s%s", (int)length, list, subfolder);
		if (*list == '/' && size < sizeof path && is_folder(path) &&
		    !add_root(workspace, path, size, error))
			return false;
	}
	return true;
}

static bool use_config(struct workspace *workspace, const char *path, pack_error *error)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return error_set(
			error, PACK_ERROR_USAGE,
			"cannot read %s: %s\n  try: correcting the name of the packd.conf, "
			"or --root for a folder of packs",
			path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(error, PACK_ERROR_USAGE,
		                 "%s is not a file\n  try: naming a packd.conf, or --root for a "
		                 "folder of packs",
		                 path);
	workspace->config = real_path(path, strlen(path), error);
	return workspace->config != NULL;
}

static bool is_owned_by_us_or_root(const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == geteuid();
}

static bool search_config(struct workspace *workspace, pack_error *error)
{
	char path[PATH_MAX + sizeof CONFIG_NAME + 1];
	if (!getcwd(path, PATH_MAX))
		return error_errno(error, "cannot find the current folder");
	for (char *end = path + (path[1] ? strlen(path) : 0); end; end = strrchr(path, '/')) {
		memcpy(end, "/" CONFIG_NAME, sizeof CONFIG_NAME + 1);
		struct stat link, file;
		if (lstat(path, &link) == 0) {
			/* Anyone can put one in /tmp, and it decides where packd writes. */
			if (is_owned_by_us_or_root(&link) &&
			    (stat(path, &file) != 0 || is_owned_by_us_or_root(&file)))
				return use_config(workspace, path, error);
			return error_set(error, PACK_ERROR_USAGE,
			                 "%s is owned by another user\n  try: --config %s, if you "
			                 "trust it",
			                 path, path);
		}
		*end = '\0';
	}
	return true;
}

static bool search_data_folders(struct workspace *workspace, pack_error *error)
{
	const char *own = xdg_variable("XDG_DATA_HOME"), *shared = variable("XDG_DATA_DIRS");
	const char *home = variable("HOME");
	if (!shared || (*shared != '/' && !strstr(shared, ":/")))
		shared = "/usr/local/share:/usr/share";
	if (own && !add_subfolders(workspace, own, "/packs", error))
		return false;
	if (!own && home && !add_subfolders(workspace, home, "/.local/share/packs", error))
		return false;
	if (!add_subfolders(workspace, shared, "/packs", error))
		return false;
	return workspace->root_count ||
	       error_set(error, PACK_ERROR_NO_WORKSPACE,
	                 "no workspace: there is no packd.conf here or above, and no folder named "
	                 "packs\n  try: mkdir packs, or name a folder of packs with --root DIR or "
	                 "PACK_PATH");
}

static bool find_roots(struct workspace *workspace, const pack_options *options, pack_error *error)
{
	if (options->roots && options->config)
		return error_set(error, PACK_ERROR_USAGE,
		                 "give either roots or a packd.conf, not both");
	for (const char *const *root = options->roots; root && *root; root++) {
		if (!**root)
			return error_set(error, PACK_ERROR_USAGE, "the name of a root is empty");
		if (!add_root(workspace, *root, strlen(*root), error))
			return false;
	}
	if (options->roots)
		return true;
	const char *config = options->config ? options->config : variable("PACK_CONFIG");
	if (config)
		return use_config(workspace, config, error);
	const char *list = variable("PACK_PATH");
	if (list && !add_roots(workspace, list, error))
		return false;
	if (!workspace->root_count && !search_config(workspace, error))
		return false;
	if (workspace->root_count || workspace->config)
		return true;
	if (is_folder("packs"))
		return add_root(workspace, "packs", strlen("packs"), error);
	return search_data_folders(workspace, error);
}

/* ---- Its folders and socket ---- */

static bool set_identity(struct workspace *workspace, pack_error *error)
{
	struct buffer identity = { 0 };
	if (workspace->config)
		buffer_add_text(&identity, workspace->config);
	for (size_t i = 0; i < workspace->root_count; i++)
		buffer_printf(&identity, "%s%s", i ? ":" : "", workspace->roots[i]);
	workspace->identity = buffer_take(&identity);
	return workspace->identity || error_memory(error);
}

static bool set_profile(struct workspace *workspace, const char *name, pack_error *error)
{
	if (!name || !*name)
		return true;
	bool good = *name != '.' && strlen(name) <= PROFILE_NAME_LIMIT;
	for (const char *at = name; *at; at++)
		good &= *at != '/' && (unsigned char)*at >= ' ';
	if (!good)
		return error_set(
			error, PACK_ERROR_USAGE,
			"\"%s\" cannot name a profile\n  try: up to 64 bytes, with no '/' and "
			"no '.' first",
			name);
	workspace->profile = strdup(name);
	return workspace->profile || error_memory(error);
}

/* FNV-1a. It names the folders that hold saved state, so it must never change. */
static uint64_t hash_of(const char *identity)
{
	uint64_t hash = 0xcbf29ce484222325U;
	for (; *identity; identity++)
		hash = (hash ^ (unsigned char)*identity) * 0x100000001b3U;
	return hash;
}

static char *with_profile(const struct workspace *workspace, struct buffer *folder)
{
	if (workspace->profile)
		buffer_printf(folder, "/profiles/%s", workspace->profile);
	return buffer_take(folder);
}

static char *xdg_folder(const struct workspace *workspace, const char *base, const char *below)
{
	struct buffer folder = { 0 };
	buffer_printf(&folder, "%s%s/packd/%016" PRIx64, base, below, hash_of(workspace->identity));
	return with_profile(workspace, &folder);
}

/* The folder in $`name`, else in `below` the home. NULL if neither is set, or if memory ran out.
 * sudo can leave a user's HOME set, where root's folders would lock that user out. */
static char *user_folder(const struct workspace *workspace, const char *name, const char *below)
{
	const char *base = xdg_variable(name), *home = xdg_variable("HOME");
	char *folder =
		base || home ? xdg_folder(workspace, base ? base : home, base ? "" : below) : NULL;
	char strings[4096];
	struct passwd entry, *root = NULL;
	if (!folder || !is_root_in_user_folder(folder) || is_folder(folder) ||
	    getpwuid_r(0, &entry, strings, sizeof strings, &root) != 0 || !root)
		return folder;
	free(folder);
	return xdg_folder(workspace, root->pw_dir, below);
}

static bool use_xdg_folders(struct workspace *workspace, pack_error *error)
{
	const char *home = xdg_variable("HOME"), *runtime = xdg_variable("XDG_RUNTIME_DIR");
	const char *state = xdg_variable("XDG_STATE_HOME"), *cache = xdg_variable("XDG_CACHE_HOME");
	if (!home && !state)
		return error_set(error, PACK_ERROR_USAGE,
		                 "there is nowhere to keep the load order: HOME is not set\n  try: "
		                 "--fresh, or set PACK_HOME to a folder");
	workspace->state_folder = user_folder(workspace, "XDG_STATE_HOME", "/.local/state");
	if (!workspace->state_folder)
		return error_memory(error);
	if (cache || home)
		workspace->cache_folder = user_folder(workspace, "XDG_CACHE_HOME", "/.cache");
	else
		workspace->cache_folder = joined(workspace->state_folder, "/cache");
	/* su and sudo can leave another user's runtime folder in the environment. */
	struct stat status;
	if (!runtime || stat(runtime, &status) != 0 || status.st_uid != geteuid()) {
		workspace->socket = joined(workspace->state_folder, "/socket");
		return true;
	}
	char *folder = xdg_folder(workspace, runtime, "");
	workspace->socket = folder ? joined(folder, "/socket") : NULL;
	free(folder);
	return true;
}

static bool use_home(struct workspace *workspace, const char *home, pack_error *error)
{
	workspace->home = real_path(home, strlen(home), error);
	if (!workspace->home)
		return false;
	struct buffer folder = { 0 };
	buffer_add_text(&folder, workspace->home);
	workspace->state_folder = with_profile(workspace, &folder);
	if (!workspace->state_folder)
		return error_memory(error);
	workspace->cache_folder = joined(workspace->state_folder, "/cache");
	workspace->socket = joined(workspace->state_folder, "/socket");
	return true;
}

bool workspace_find(struct workspace *workspace, const pack_options *options, pack_error *error)
{
	*workspace = (struct workspace){ 0 };
	const char *home = options->home ? options->home : variable("PACK_HOME");
	const char *profile = options->profile ? options->profile : variable("PACK_PROFILE");
	if (find_roots(workspace, options, error) && set_identity(workspace, error) &&
	    set_profile(workspace, profile, error) &&
	    (home ? use_home(workspace, home, error) : use_xdg_folders(workspace, error)) &&
	    ((workspace->cache_folder && workspace->socket) || error_memory(error)))
		return true;
	workspace_free(workspace);
	return false;
}

bool workspace_find_like(struct workspace *workspace, const struct workspace *like,
                         const char *const *roots, const char *config, pack_error *error)
{
	const pack_options options = { .roots = roots,
		                       .config = config,
		                       .home = like->home,
		                       .profile = like->profile ? like->profile : "" };
	return workspace_find(workspace, &options, error);
}

void workspace_free(struct workspace *workspace)
{
	for (size_t i = 0; i < workspace->root_count; i++)
		free(workspace->roots[i]);
	free(workspace->roots);
	free(workspace->config);
	free(workspace->identity);
	free(workspace->profile);
	free(workspace->home);
	free(workspace->state_folder);
	free(workspace->cache_folder);
	free(workspace->socket);
	*workspace = (struct workspace){ 0 };
}

bool workspace_file(const struct workspace *workspace, const char *name, char path[PATH_MAX])
{
	if (snprintf(path, PATH_MAX, "%s/%s", workspace->state_folder, name) < PATH_MAX)
		return true;
	errno = ENAMETOOLONG;
	return false;
}

int workspace_connect(const struct workspace *workspace)
{
	int fd = os_socket_connect(workspace->socket);
	if (fd >= 0 || workspace->home || (errno != ENOENT && errno != ECONNREFUSED))
		return fd;
	/* A packd from a login with another XDG_RUNTIME_DIR, or none, shares our state and lock. */
	char lock[PATH_MAX];
	struct buffer socket = { 0 };
	const bool named = workspace_file(workspace, LOCK_FILE, lock) &&
	                   read_file(AT_FDCWD, lock, 0, PATH_MAX, &socket, NULL) && socket.length;
	fd = named ? os_socket_connect(socket.data) : -1;
	buffer_free(&socket);
	errno = ENOENT;
	return fd;
}

int workspace_connect_former(const struct workspace *workspace)
{
	char packs[PATH_MAX];
	struct workspace former;
	int fd = -1;
	if (workspace->config && !workspace->home && !is_folder(workspace->state_folder)) {
		snprintf(packs, sizeof packs, "%.*s/packs",
		         (int)(strrchr(workspace->config, '/') - workspace->config),
		         workspace->config);
		if (workspace_find_like(&former, workspace, (const char *[]){ packs, NULL }, NULL,
		                        NULL)) {
			fd = workspace_connect(&former);
			workspace_free(&former);
		}
	}
	errno = ENOENT;
	return fd;
}
