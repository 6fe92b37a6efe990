#include "daemon/store/repository/repository.h"

#include "daemon/order/explain/wording.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/download.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/seen.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct opening {
	struct repo_job *job;
	struct arena *arena;
	const struct repository_config *config;
	struct repository *repository;
	struct seen seen;
	LIST(struct mirror_head) heads; /* verified, and of this repository */
	const struct buffer *cached;    /* the last head that was used, by any workspace */
	text_list faults;
	/* What the mirrors have shown. */
	bool has_genuine, has_incomplete, has_rejected;
};

/* ---- The index ---- */

static bool map_lookup(struct arena *arena, const char *path, struct lookup *lookup)
{
	int *fd = arena_own_fd(arena, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	struct stat status;
	const size_t size = *fd >= 0 && fstat(*fd, &status) == 0 ? (size_t)status.st_size : 0;
	const char *bytes = size ? arena_map(arena, *fd, size) : NULL;
	close_quietly(*fd);
	*fd = -1;
	return bytes && lookup_open(bytes, size, lookup);
}

/* An index that cannot be had only sets *fault. */
static bool load_index(struct opening *opening, const struct head *head, const char **fault)
{
	struct arena *arena = opening->arena;
	struct repository *repository = opening->repository;
	const char *path = cache_path(opening->job, head->index.hash, ".index");
	*fault = NULL;
	if (map_lookup(arena, path, &repository->index))
		return true;
	struct buffer *text = arena_buffer(arena), *tables = arena_buffer(arena);
	if (!index_download(opening->job, &repository->mirrors, head, text, fault))
		return false;
	if (*fault)
		return true;
	if ((*fault = lookup_build(arena, text, tables, &repository->index)))
		*fault = arena_printf(arena, "the index %s", *fault);
	else
		file_put(path, tables, text, &(struct report){ .arena = arena });
	return true;
}

/* ---- The heads ---- */

static const char *trust_fault(const struct opening *opening, const struct mirror_head *head)
{
	struct arena *arena = opening->arena;
	const char *trust = opening->config->trust, *signer = head->signed_head.signer.fingerprint;
	const char *shown = url_shown(arena, head->mirror);
	if (strcmp(signer, trust) == 0 || chain_is_signed_by(&head->chain, trust))
		return NULL;
	if (chain_names(&head->chain, trust))
		return arena_printf(
			arena,
			"%s: it lists the trusted key %s, but that has signed nothing there, and "
			"anybody can list a key; ask the publisher for one that has",
			shown, trust);
	return arena_printf(arena,
	                    "%s: it is signed by %s, and the trusted key %s is none of its keys",
	                    shown, signer, trust);
}

static const char *identity_fault(const struct opening *opening, const struct mirror_head *head)
{
	struct arena *arena = opening->arena;
	const struct seen *seen = &opening->seen;
	if (strcmp(seen->identity, head->chain.at[0].hash) == 0)
		return NULL;
	return arena_printf(
		arena, "%s: it is another repository than before%s", url_shown(arena, head->mirror),
		seen->pin ? arena_printf(arena, "; if its publisher has made it anew: rm %s",
	                                 shell_word(arena, seen->pin))
			  : "");
}

/* A thief's head may have been believed under the stolen key. It does not bind a new `trust`. */
static bool review_seen(struct opening *opening, const struct mirror_head *offered)
{
	struct seen *seen = &opening->seen;
	struct mirror_head known;
	if (seen->pin || head_age(offered, &seen->head) <= HEAD_SAME)
		return true;
	if (!head_verify(opening->job, opening->job->seen_folder, seen->file, &known))
		return false;
	if (!known.fault && trust_fault(opening, &known))
		*seen = (struct seen){ seen->identity, .is_untrusted = true };
	return true;
}

static bool take_head(struct opening *opening, const char *mirror, const struct buffer *file)
{
	struct mirror_head head;
	if (!head_verify(opening->job, mirror, file, &head))
		return false;
	const char *fault = head.fault ? head.fault : trust_fault(opening, &head);
	if (!fault && !opening->seen.identity &&
	    !seen_read_identity(opening->job, head.chain.at[0].hash, &opening->seen))
		return false;
	const bool is_trusted = !fault;
	if (!fault && !(fault = identity_fault(opening, &head)))
		LIST_ADD(opening->arena, &opening->heads, head);
	if (!fault && !review_seen(opening, &head))
		return false;
	if (file == opening->cached)
		return true;
	opening->has_genuine |= is_trusted;
	opening->has_incomplete |= head.is_incomplete;
	opening->has_rejected |= fault && !head.is_incomplete;
	if (fault)
		LIST_ADD(opening->arena, &opening->faults, fault);
	return true;
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
	return a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

/* All mirrors are asked at once, so that one that is stale or silent costs little. */
static bool ask_mirrors(struct opening *opening)
{
	struct arena *arena = opening->arena;
	transfer_list transfers = { 0 };
	text_list asked = { 0 };
	LIST_EACH (url, &opening->config->urls) {
		if (opening->job->offline && !url_is_local(*url))
			continue;
		LIST_ADD(arena, &asked, *url);
		LIST_ADD(arena, &transfers,
		         (struct transfer){ .url = url_join(arena, *url, "head"),
		                            .size = SIGNED_FILE_LIMIT });
	}
	struct buffer **files = NEW_ARRAY(arena, struct buffer *, asked.count);
	for (size_t left = asked.count; left && !opening->heads.count;) {
		if (!transfers_read(opening->job, &transfers, AWAIT_FIRST, files))
			return false;
		for (size_t i = 0; i < asked.count; i++) {
			if (!transfers.at[i].outcome || !asked.at[i])
				continue;
			if (transfers.at[i].outcome != TRANSFER_DONE)
				LIST_ADD(arena, &opening->faults,
				         transfer_failure(arena, &transfers.at[i]));
			else if (!take_head(opening, asked.at[i], files[i]))
				return false;
			asked.at[i] = NULL;
			left--;
		}
	}
	return true;
}

static const char *cached_head_path(const struct opening *opening)
{
	return cache_path(opening->job,
	                  pin_name(opening->arena, opening->config, opening->config->urls.at[0]),
	                  ".head");
}

/* The cache is one more mirror, so that a machine that has nothing else can work offline. */
static bool ask_cache(struct opening *opening)
{
	struct buffer *file = arena_buffer(opening->arena);
	opening->cached = file;
	if (!read_file(AT_FDCWD, cached_head_path(opening), 0, SIGNED_FILE_LIMIT, file, NULL))
		return true;
	LIST_EACH (head, &opening->heads)
		if (same_bytes(head->signed_head.file, file))
			return true;
	return take_head(opening, opening->job->cache, file);
}

/* The newest that is usable and no older than the one remembered; or NULL. */
static struct mirror_head *newest_head(const struct opening *opening)
{
	struct mirror_head *newest = NULL;
	LIST_EACH (head, &opening->heads)
		if (!head->fault && head_age(head, &opening->seen.head) <= HEAD_SAME &&
		    (!newest || head_age(head, &newest->signed_head.head) == HEAD_NEWER))
			newest = head;
	return newest;
}

static bool serves(const struct opening *opening, const char *url, const struct head *wanted)
{
	LIST_EACH (head, &opening->heads)
		if (head->mirror == url && head_age(head, wanted) <= HEAD_SAME)
			return true;
	return false;
}

static void order_mirrors(const struct opening *opening, const struct head *head)
{
	text_list *mirrors = &opening->repository->mirrors;
	*mirrors = (text_list){ 0 };
	for (int is_current = 1; is_current >= 0; is_current--)
		LIST_EACH (url, &opening->config->urls)
			if (serves(opening, *url, head) == is_current)
				LIST_ADD(opening->arena, mirrors, *url);
}

static bool keep_head(struct opening *opening, const struct mirror_head *head)
{
	struct repo_job *job = opening->job;
	const struct head *known = &opening->seen.head;
	const bool is_newer = head_age(head, known) == HEAD_NEWER;
	if ((is_newer || !opening->seen.pin || opening->config->urls.count > 1) &&
	    !seen_save(job, opening->config, &opening->seen, head))
		return false;
	chain_cache(job, &head->chain);
	if (!same_bytes(opening->cached, head->signed_head.file))
		file_put(cached_head_path(opening), head->signed_head.file, NULL,
		         &(struct report){ .arena = opening->arena });
	if (known->serial && strcmp(known->index.hash, head->signed_head.head.index.hash) != 0)
		unlink(cache_path(job, known->index.hash, ".index"));
	return true;
}

/* Loads the index of the newest head that has one. *chosen stays NULL if none has. */
static bool choose_head(struct opening *opening, const struct head **chosen)
{
	for (struct mirror_head *head; (head = newest_head(opening));) {
		order_mirrors(opening, &head->signed_head.head);
		if (!load_index(opening, &head->signed_head.head, &head->fault))
			return false;
		if (!head->fault) {
			*chosen = &head->signed_head.head;
			return keep_head(opening, head);
		}
		LIST_ADD(opening->arena, &opening->faults, head->fault);
	}
	const struct head *known = &opening->seen.head;
	const char *fault = "";
	order_mirrors(opening, known);
	if (known->serial && !load_index(opening, known, &fault))
		return false;
	*chosen = fault ? NULL : known;
	return true;
}

static void note_stale_mirrors(struct opening *opening, const struct head *used)
{
	struct arena *arena = opening->arena;
	LIST_EACH (head, &opening->heads) {
		const enum head_age age = head_age(head, used);
		if (age > HEAD_SAME && head->signed_head.file != opening->cached)
			LIST_ADD(
				arena, &opening->faults,
				arena_printf(arena,
			                     "%s: its head (key list %zu, serial %" PRIu64
			                     ") %s one seen before (key list %" PRIu64
			                     ", serial %" PRIu64 ")",
			                     url_shown(arena, head->mirror), head->chain.count,
			                     head->signed_head.head.serial,
			                     age == HEAD_OLDER ? "is older than" : "is forked from",
			                     used->keys_number, used->serial));
	}
}

static const char *date_text(struct arena *arena, uint64_t seconds)
{
	struct tm parts;
	char text[32] = "an unknown date";
	if (gmtime_r(&(time_t){ (time_t)seconds }, &parts))
		strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", &parts);
	return arena_text(arena, text);
}

static bool judge(struct opening *opening, const struct head *head, enum head_policy policy)
{
	struct arena *arena = opening->arena;
	struct report *report = opening->job->report;
	const char *name = opening->config->name;
	const bool may_be_stale = policy == ACCEPTS_STALE || opening->job->offline;
	note_stale_mirrors(opening, head ? head : &opening->seen.head);
	const char *faults =
		opening->faults.count
			? texts_join(arena, &opening->faults, "\n  ", SIZE_MAX)
			: "its index is not in the cache, and --offline allows no download";
	if (!head || !(opening->has_genuine || opening->has_incomplete ||
	               (may_be_stale && !opening->has_rejected)))
		return report_fail(
			report,
			opening->has_rejected || opening->has_genuine ? PACK_ERROR_REFUSED
								      : PACK_ERROR_IO,
			"cannot use the repository %s\n  %s%s", name, faults,
			head && !opening->job->offline
				? "\n  try: --offline, to go on with the last verified index"
				: "");
	if (opening->faults.count)
		report_notice(report, "repository %s: using the newest verified index, of %s\n  %s",
		              name, date_text(arena, head->date), faults);
	if (!head->expires || head->expires > (uint64_t)time(NULL))
		return true;
	const char *expired = arena_printf(arena, "the head of the repository %s expired on %s",
	                                   name, date_text(arena, head->expires));
	if (!may_be_stale)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s\n  a mirror is out of date, or its publisher has to renew "
		                   "it, or this machine's clock is wrong",
		                   expired);
	report_notice(report, "%s", expired);
	return true;
}

bool repository_is_plain(struct arena *arena, const struct repository_config *config)
{
	return config->urls.count == 1 && url_is_local(config->urls.at[0]) &&
	       !path_exists(url_join(arena, config->urls.at[0], "head"));
}

bool repository_open(struct repo_job *job, const struct repository_config *config,
                     enum head_policy policy, struct repository *repository)
{
	struct opening opening = { job, job->report->arena, config, .repository = repository };
	const struct head *head = NULL;
	*repository = (struct repository){ config, .mirrors = config->urls };
	if (!config->trust && repository_is_plain(opening.arena, config))
		return plain_folder_open(job, repository);
	if (!config->trust)
		return report_fail(job->report, PACK_ERROR_REFUSED,
		                   "the repository %s has no trusted key; only a local folder of "
		                   "plain packs needs none\n"
		                   "  try: add trust = \"SHA256:...\" to its block in packd.conf, "
		                   "with the fingerprint that its publisher gives",
		                   config->name);
	if (!seen_read(job, config, &opening.seen) || !ask_mirrors(&opening) ||
	    !ask_cache(&opening) || !choose_head(&opening, &head))
		return false;
	repository->identity = opening.seen.identity;
	return judge(&opening, head, policy);
}

bool repositories_open(struct repo_job *job, const struct config *config, enum head_policy policy,
                       repository_list *repositories)
{
	const size_t count = config->repositories.count;
	*repositories = (repository_list){ NEW_ARRAY(job->report->arena, struct repository, count),
		                           count, count };
	for (size_t i = 0; i < count; i++)
		if (!repository_open(job, &config->repositories.at[i], policy,
		                     &repositories->at[i]))
			return false;
	return true;
}
