#include "daemon/store/repository/seen.h"

#include "daemon/order/explain/wording.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/url.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define PIN_START "pin-format: 1\nidentity: "

enum head_age head_age(const struct mirror_head *offered, const struct head *known)
{
	const struct head *head = &offered->signed_head.head;
	if (!known->serial)
		return HEAD_NEWER;
	if (head->keys_number < known->keys_number)
		return HEAD_OLDER;
	if (strcmp(offered->chain.at[known->keys_number - 1].hash, known->keys_hash) != 0)
		return HEAD_FORKED;
	if (head->keys_number > known->keys_number || head->serial > known->serial)
		return HEAD_NEWER;
	if (head->serial < known->serial)
		return HEAD_OLDER;
	return strcmp(head->index.hash, known->index.hash) == 0 && head->expires == known->expires
	               ? HEAD_SAME
	               : HEAD_FORKED;
}

const char *pin_name(struct arena *arena, const struct repository_config *config, const char *url)
{
	const char *text = arena_printf(arena, "%s %s", config->trust,
	                                url_join(arena, url_shown(arena, url), ""));
	return digest_of(arena, text, strlen(text));
}

static const char *seen_path(const struct repo_job *job, const char *name, const char *suffix)
{
	return arena_printf(job->report->arena, "%s/%s%s", job->seen_folder, name, suffix);
}

/* A file that is absent leaves `bytes` empty. */
static bool read_kept(struct repo_job *job, const char *path, struct buffer *bytes)
{
	return read_file(AT_FDCWD, path, 0, SIGNED_FILE_LIMIT, bytes, NULL) || errno == ENOENT ||
	       errno == ENOTDIR || report_errno(job->report, "cannot read %s", path);
}

static bool fail_damaged(struct repo_job *job, const char *path)
{
	return report_fail(
		job->report, PACK_ERROR_DAMAGED,
		"%s is damaged or in a newer format; without it, an older head would be believed\n"
		"  try: rm %s",
		path, shell_word(job->report->arena, path));
}

bool seen_read_identity(struct repo_job *job, const char *identity, struct seen *seen)
{
	const char *path = seen_path(job, identity, ".head");
	struct buffer *file = arena_buffer(job->report->arena);
	struct signed_head known = { 0 };
	if (!read_kept(job, path, file))
		return false;
	if (file->length && signed_head_open(job->report->arena, file, &known))
		return fail_damaged(job, path);
	seen->identity = identity;
	seen->file = file;
	seen->head = known.head;
	return true;
}

bool seen_read(struct repo_job *job, const struct repository_config *config, struct seen *seen)
{
	struct arena *arena = job->report->arena;
	*seen = (struct seen){ 0 };
	LIST_EACH (url, &config->urls) {
		const char *path = seen_path(job, pin_name(arena, config, *url), ".pin");
		struct buffer *file = arena_buffer(arena);
		if (!read_kept(job, path, file))
			return false;
		if (!file->length)
			continue;
		const size_t start = strlen(PIN_START);
		const char *identity =
			file->length > start + DIGEST_LENGTH &&
					strncmp(file->data, PIN_START, start) == 0
				? arena_slice(arena, file->data + start, DIGEST_LENGTH)
				: "";
		seen->pin = path;
		return is_digest(identity) ? seen_read_identity(job, identity, seen)
		                           : fail_damaged(job, path);
	}
	return true;
}

static bool keep_head(struct repo_job *job, struct arena *lock, bool replaces,
                      const struct mirror_head *head)
{
	struct seen now = { 0 };
	const char *identity = head->chain.at[0].hash;
	if (!folder_make(job->seen_folder, job->report) ||
	    !folder_lock(lock, job->seen_folder, job->report) ||
	    !seen_read_identity(job, identity, &now))
		return false;
	if (!replaces && head_age(head, &now.head) != HEAD_NEWER)
		return true;
	LIST_EACH (list, &head->chain) {
		const char *path = seen_path(job, list->hash, "");
		if (!path_exists(path) && !file_put(path, list->file, NULL, job->report))
			return false;
	}
	return file_put(seen_path(job, identity, ".head"), head->signed_head.file, NULL,
	                job->report);
}

bool seen_save(struct repo_job *job, const struct repository_config *config,
               const struct seen *seen, const struct mirror_head *head)
{
	struct arena *arena = job->report->arena, *lock = arena_child(arena);
	struct buffer *pin = arena_buffer(arena);
	buffer_printf(pin, PIN_START "%s\n", head->chain.at[0].hash);
	bool ok = keep_head(job, lock, seen->is_untrusted, head);
	LIST_EACH (url, &config->urls) {
		const char *path = seen_path(job, pin_name(arena, config, *url), ".pin");
		ok = ok && (path_exists(path) || file_put(path, pin, NULL, job->report));
	}
	arena_free(lock);
	return ok;
}
