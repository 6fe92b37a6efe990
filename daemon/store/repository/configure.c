/* Adding and removing the repository blocks of packd.conf, as text. */
#include "daemon/index/pack/name.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/client.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/heads.h"
#include "daemon/store/repository/repository.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"
#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct conf_file {
	const char *path;
	struct buffer *text;
	struct config config;
};

/* The folder stays locked until the request ends. */
static bool conf_open(struct conf_file *file, const char *path, struct report *report)
{
	char real[PATH_MAX];
	*file = (struct conf_file){ realpath(path, real) ? arena_text(report->arena, real) : path,
		                    .text = arena_buffer(report->arena) };
	if (!folder_lock(report->arena, path_parent(report->arena, file->path), report))
		return false;
	if (!read_file(AT_FDCWD, file->path, 0, INFO_BYTE_LIMIT, file->text, NULL))
		return errno == ENOENT || report_errno(report, "cannot read %s", path);
	return config_read(path, &file->config, report) &&
	       (strlen(buffer_text(file->text)) == file->text->length ||
	        report_fail(report, PACK_ERROR_REFUSED, "%s is in UTF-16\n  try: save it as UTF-8",
	                    path));
}

/* It has the mode of packd.conf before it has any text, which may hold a password. */
static bool write_trial(const struct conf_file *file, const struct buffer *text, const char *trial,
                        struct report *report)
{
	buffer_check(text);
	const struct staged *staged =
		staged_create(report->arena, path_parent(report->arena, trial), report);
	struct stat status;
	if (!staged)
		return false;
	if (stat(file->path, &status) == 0 && fchmod(staged->fd, status.st_mode & 0777) != 0)
		return staged_fail(staged, report);
	return staged_write(staged, text->data, text->length, report) &&
	       staged_replace(staged, trial, report);
}

/* The text is read back first, so that no layout of the user's can make the edit spoil the file. */
static bool conf_save(struct repo_job *job, const struct conf_file *file, const struct buffer *text,
                      size_t count)
{
	struct report *report = job->report;
	struct arena *arena = report->arena;
	const char *trial = arena_printf(arena, "%s/.%s.new", path_parent(arena, file->path),
	                                 path_name(file->path));
	struct config edited;
	if (job->dry_run)
		return true;
	if (!write_trial(file, text, trial, report))
		return false;
	bool ok = config_read(trial, &edited, report) && edited.repositories.count == count &&
	          (!file->config.path || (edited.roots.count == file->config.roots.count &&
	                                  texts_same(&edited.init, &file->config.init)));
	if (!ok)
		report_format(report, PACK_ERROR_REFUSED,
		              "%s is laid out in a way that packctl cannot edit\n  try: edit its "
		              "repository blocks by hand",
		              file->path);
	else if (rename(trial, file->path) != 0 || !sync_parent(file->path))
		ok = report_errno(report, "cannot write %s", file->path);
	if (!ok)
		unlink(trial);
	return ok;
}

static bool ask_for_trust(struct repo_job *job, struct repository_config *config)
{
	struct arena *arena = job->report->arena;
	const char *url = config->urls.at[0];
	struct transfer transfer = { .url = url_join(arena, url, "head"),
		                     .size = SIGNED_FILE_LIMIT };
	struct buffer *file;
	struct mirror_head head = { 0 };
	if (!transfer_read(job, &transfer, &file) ||
	    (transfer.outcome == TRANSFER_DONE && !head_verify(job, url, file, &head)))
		return false;
	if (!head.mirror || head.fault)
		return report_fail(job->report, PACK_ERROR_REFUSED,
		                   "cannot add the repository %s\n  %s", config->name,
		                   head.fault ? head.fault : transfer_failure(arena, &transfer));
	config->trust = head.signed_head.signer.fingerprint;
	const char *claim = arena_printf(arena, "%s is signed by the key %s", url_shown(arena, url),
	                                 config->trust);
	return agent_confirms(job,
	                      arena_printf(arena,
	                                   "%s. Is that the fingerprint that its publisher gives?",
	                                   claim)) ||
	       report_fail(job->report, PACK_ERROR_REFUSED,
	                   "%s, which is not trusted yet\n  try: --trust with the fingerprint that "
	                   "its publisher gives",
	                   claim);
}

static void add_quoted(struct buffer *out, const text_list *texts)
{
	LIST_EACH (text, texts)
		buffer_printf(out, "%s\"%s\"", text == texts->at ? "" : ", ", *text);
}

static void add_block(struct buffer *text, const struct repository_config *config)
{
	const char *old = buffer_text(text), *end = strstr(old, "\r\n") ? "\r\n" : "\n";
	if (text->length)
		buffer_printf(text, "%s%s", old[text->length - 1] == '\n' ? "" : end, end);
	buffer_printf(text, "repository %s {%s    url <", config->name, end);
	add_quoted(text, &config->urls);
	buffer_printf(text, ">%s", end);
	if (config->trust)
		buffer_printf(text, "    trust = \"%s\"%s", config->trust, end);
	if (config->packs.count) {
		buffer_add_text(text, "    packs <");
		add_quoted(text, &config->packs);
		buffer_printf(text, ">%s", end);
	}
	buffer_printf(text, "}%s", end);
}

static const struct repository_config *find_block(const struct conf_file *file, const char *name,
                                                  struct arena *arena)
{
	return config_repository(&file->config, name, &(struct report){ .arena = arena });
}

static const char *conf_path(struct arena *arena, const struct config *workspace,
                             const char *folder)
{
	const text_list *roots = &workspace->roots;
	if (workspace->path || !folder || *folder != '/')
		return workspace->path;
	return !roots->count || (roots->count == 1 &&
	                         is_same_file(roots->at[0], arena_path(arena, folder, "packs")))
	               ? arena_path(arena, folder, "packd.conf")
	               : NULL;
}

bool repo_add(struct repo_job *job, const struct config *workspace, const char *folder,
              struct repository_config *config)
{
	struct report *report = job->report;
	struct arena *arena = report->arena;
	const char *fault = repository_fault(arena, config);
	if (fault)
		return report_fail(report, PACK_ERROR_USAGE, "%s", fault);
	const char *path = conf_path(arena, workspace, folder);
	if (!path)
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"repositories are kept in packd.conf, and this workspace is only its "
			"roots\n"
			"  try: a packd.conf that names them, in place of --root or PACK_PATH");
	LIST_EACH (glob, &config->packs)
		*glob = name_of(arena, *glob).key;
	struct repository opened;
	if (!config->trust && !repository_is_plain(arena, config) && !ask_for_trust(job, config))
		return false;
	struct conf_file file;
	if (!(job->offline || repository_open(job, config, ACCEPTS_STALE, &opened)) ||
	    !conf_open(&file, path, report))
		return false;
	const struct repository_config *known = find_block(&file, config->name, arena);
	if (known && texts_same(&known->urls, &config->urls) &&
	    same_text(known->trust, config->trust) && texts_same(&known->packs, &config->packs)) {
		report_notice(report, "%s has the repository %s already", path, config->name);
		return true;
	}
	if (known)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s has another repository named %s\n  try: another name, or "
		                   "packctl repo remove %s",
		                   path, known->name, known->name);
	LIST_EACH (url, &config->urls)
		if (strcmp(url_shown(arena, *url), *url) != 0)
			report_notice(report,
			              "%s has the whole of the URL %s, with any password in it; "
			              "~/.netrc is a safer place for one",
			              path, url_shown(arena, *url));
	add_block(file.text, config);
	return conf_save(job, &file, file.text, file.config.repositories.count + 1);
}

/* Skips the block that starts at `at`, adding its comments to `out`. */
static const char *skip_block(const char *at, struct buffer *out)
{
	for (int depth = 0; *at; at++) {
		size_t length = 1;
		if (*at == '#') {
			const char *end = at[1] == '>' ? strstr(at, "<#") : NULL;
			length = end ? (size_t)(end - at) + 2 : strcspn(at, "\n");
			buffer_printf(out, "%.*s\n", (int)length, at);
		} else if (*at == '"') {
			length = 1 + strcspn(at + 1, "\"");
			length += at[length] != '\0';
		} else if (*at == ':') {
			length = strcspn(at, "\n");
		} else if ((depth += (*at == '{') - (*at == '}')) == 0 && *at == '}') {
			at += 1 + strspn(at + 1, " \t\r");
			return at + (*at == '\n');
		}
		at += length - 1;
	}
	return at;
}

bool repo_remove(struct repo_job *job, const char *path, const char *name)
{
	struct conf_file file;
	const struct repository_config *block =
		conf_open(&file, path, job->report)
			? config_repository(&file.config, name, job->report)
			: NULL;
	if (!block)
		return false;
	const char *text = buffer_text(file.text), *start = text;
	for (unsigned line = 1; line < block->line && strchr(start, '\n'); line++)
		start = strchr(start, '\n') + 1;
	struct buffer *edited = arena_buffer(job->report->arena),
		      *comments = arena_buffer(job->report->arena);
	const char *rest = skip_block(start, comments);
	size_t kept = (size_t)(start - text);
	/* The empty line that adding put before it. */
	if (!comments->length && kept >= 2 && strncmp(start - 2, "\n\n", 2) == 0 &&
	    (!*rest || *rest == '\n'))
		kept--;
	buffer_printf(edited, "%.*s%s%s", (int)kept, text, buffer_text(comments), rest);
	return conf_save(job, &file, edited, file.config.repositories.count - 1);
}
