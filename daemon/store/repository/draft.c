#include "daemon/store/repository/draft.h"

#include "daemon/order/explain/wording.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/heads.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"
#include "daemon/support/map.h"
#include "libpack/os/clock.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 40, LONGEST_PAUSE_MS = 200, SECONDS_PER_DAY = 86400, MOST_DAYS = 36500 };

struct commit {
	struct draft draft;
	struct report *report;
	const char *place, *shown, *staging;
	const char *etag;
	bool conflicts;
	bool expects_list;   /* the next key list has been written, perhaps with no head for it */
	struct map uploaded; /* in earlier attempts */
};

bool draft_key(const char *line, struct public_key *key, struct report *report)
{
	return key_parse(report->arena, line, key) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "only Ed25519 keys can sign a repository\n  try: ssh-keygen -t ed25519 "
	                   "-f KEYFILE, which makes one");
}

/* ---- Reading ---- */

static bool refuse_damaged(const struct commit *commit, const char *fault)
{
	return report_fail(commit->report, PACK_ERROR_REFUSED,
	                   "the repository at %s is damaged, so nothing was written\n  %s",
	                   commit->shown, fault);
}

static bool read_index(struct commit *commit)
{
	struct draft *draft = &commit->draft;
	struct arena *arena = commit->report->arena;
	const char *fault = NULL;
	draft->text = arena_buffer(arena);
	if (draft->is_new)
		buffer_add_text(draft->text, INDEX_FIRST_LINE);
	else if (!index_download(draft->job, &(text_list){ &commit->place, 1, 1 }, &draft->head,
	                         draft->text, &fault))
		return false;
	if (!fault &&
	    (fault = lookup_build(arena, draft->text, arena_buffer(arena), &draft->index)))
		fault = arena_printf(arena, "the index %s", fault);
	return !fault || refuse_damaged(commit, fault);
}

/* A list is never rewritten, so one that another publisher has left is taken up. */
static bool adopt_lists(struct commit *commit)
{
	struct arena *arena = commit->report->arena;
	key_chain *chain = &commit->draft.chain;
	while (commit->expects_list) {
		struct transfer transfer = { .url = url_join(
						     arena, commit->place,
						     key_list_name(arena, chain->count + 1)),
			                     .size = SIGNED_FILE_LIMIT };
		struct buffer *file;
		struct signed_list list;
		if (!transfer_read(commit->draft.job, &transfer, &file))
			return false;
		if (transfer.outcome != TRANSFER_DONE)
			break;
		if (signed_list_open(arena, file, &list) ||
		    !chain_admits(chain, chain->count, &list))
			return refuse_damaged(commit, arena_printf(arena,
			                                           "%s is in the way, and does not "
			                                           "follow from the list before it",
			                                           url_shown(arena, transfer.url)));
		LIST_ADD(arena, chain, list);
	}
	return true;
}

static bool read_repository(struct commit *commit, enum draft_mode mode)
{
	struct draft *draft = &commit->draft;
	struct report *report = commit->report;
	struct arena *arena = report->arena;
	struct transfer transfer = { .url = url_join(arena, commit->place, "head"),
		                     .size = SIGNED_FILE_LIMIT };
	struct buffer *file;
	struct mirror_head head = { 0 };
	if (!transfer_read(draft->job, &transfer, &file))
		return false;
	draft->is_new = transfer.outcome == TRANSFER_MISSING;
	if (!draft->is_new && transfer.outcome != TRANSFER_DONE)
		return report_fail(report, PACK_ERROR_IO, "cannot read %s",
		                   transfer_failure(arena, &transfer));
	if (draft->is_new != (mode == DRAFT_CREATE))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   draft->is_new ? "there is no repository at %s\n  try: packctl "
		                                   "repo init %s --sign KEYFILE"
		                                 : "there is a repository at %s already\n  try: "
		                                   "packctl repo keys %s",
		                   commit->shown, shell_word(arena, commit->shown));
	if (!draft->is_new && !head_verify(draft->job, commit->place, file, &head))
		return false;
	if (head.fault)
		return refuse_damaged(commit, head.fault);
	commit->etag = draft->is_new ? "*" : transfer.detail ? transfer.detail : "";
	draft->head = head.signed_head.head;
	draft->chain = head.chain;
	if (!adopt_lists(commit) || !read_index(commit))
		return false;
	if (draft->chain.count)
		draft->keys = draft->chain.at[draft->chain.count - 1].list.keys;
	else
		LIST_ADD(arena, &draft->keys, draft->signer);
	return !draft->signer.text || keys_include(&draft->keys, draft->signer.fingerprint) ||
	       report_fail(
		       report, PACK_ERROR_REFUSED,
		       "the key %s %s %s\n  try: packctl repo keys %s, which lists those that may",
		       draft->signer.fingerprint,
		       chain_names(&draft->chain, draft->signer.fingerprint)
			       ? "is retired, and may no longer sign"
			       : "may not sign",
		       commit->shown, shell_word(arena, commit->shown));
}

/* ---- Writing ---- */

static bool check_signer(const struct commit *commit, const char *fault,
                         const struct public_key *signer)
{
	if (fault)
		return report_fail(commit->report, PACK_ERROR_REFUSED, "what ssh-keygen signed %s",
		                   fault);
	return strcmp(signer->fingerprint, commit->draft.signer.fingerprint) == 0 ||
	       report_fail(commit->report, PACK_ERROR_REFUSED,
	                   "the key file is not the other half of its .pub file\n  try: remove the "
	                   ".pub file");
}

static const char *random_digits(struct report *report)
{
	char bytes[SHA256_DIGEST_SIZE];
	const int fd = *arena_own_fd(report->arena, open("/dev/urandom", O_RDONLY | O_CLOEXEC));
	if (fd >= 0 && read(fd, bytes, sizeof bytes) == sizeof bytes)
		return digest_of(report->arena, bytes, sizeof bytes);
	report_format_errno(report, "cannot read /dev/urandom");
	return NULL;
}

static bool keys_differ(const struct draft *draft)
{
	const key_array *old = draft->chain.count
	                               ? &draft->chain.at[draft->chain.count - 1].list.keys
	                               : &(key_array){ 0 };
	LIST_EACH (key, &draft->keys)
		if (!keys_include(old, key->fingerprint))
			return true;
	return old->count != draft->keys.count;
}

/* A key that signs for the first time signs the list again too. That lasts, where a head does not,
 * so clients that trust this key can follow the lists from there for good. */
static bool write_list(struct commit *commit)
{
	struct draft *draft = &commit->draft;
	struct arena *arena = commit->report->arena;
	key_chain *chain = &draft->chain;
	if (!keys_differ(draft) && chain_is_signed_by(chain, draft->signer.fingerprint))
		return true;
	if (chain->count == KEY_LIST_LIMIT)
		return report_fail(commit->report, PACK_ERROR_REFUSED,
		                   "%s has the limit of 1,000 key lists", commit->shown);
	const struct key_list next = { chain->count + 1,
		                       chain->count ? chain->at[chain->count - 1].hash
		                                    : random_digits(commit->report),
		                       draft->keys };
	struct buffer *text = arena_buffer(arena), *file = arena_buffer(arena);
	struct signed_list list;
	if (!next.previous)
		return false;
	key_list_write(&next, text);
	if (!agent_sign(draft->job, KEYS_NAMESPACE, buffer_text(text), file) ||
	    !check_signer(commit, signed_list_open(arena, file, &list), &list.signer) ||
	    !place_put(draft->job, commit->place, key_list_name(arena, next.number), file, "*",
	               &commit->conflicts))
		return false;
	commit->expects_list = true;
	LIST_ADD(arena, chain, list);
	return true;
}

static bool write_files(struct commit *commit, bool index_differs)
{
	struct draft *draft = &commit->draft;
	struct arena *arena = commit->report->arena;
	if (index_differs) {
		struct buffer *gzip = arena_buffer(arena);
		const char *fault = index_deflate(draft->text, gzip);
		if (fault)
			return report_fail(commit->report, PACK_ERROR_REFUSED, "the new index %s",
			                   fault);
		draft->head.index = blob_of(arena, gzip);
		const struct upload index = { index_name(arena, draft->head.index.hash),
			                      stage_bytes(commit->staging, gzip, commit->report) };
		if (!index.file)
			return false;
		LIST_ADD(arena, &draft->uploads, index);
	}
	upload_list lacking = { 0 };
	LIST_EACH (upload, &draft->uploads)
		if (map_add(arena, &commit->uploaded, upload->name))
			LIST_ADD(arena, &lacking, *upload);
	return place_add(draft->job, commit->place, &lacking);
}

static bool write_head(struct commit *commit)
{
	struct draft *draft = &commit->draft;
	struct arena *arena = commit->report->arena;
	struct head *head = &draft->head;
	const uint64_t lifetime = draft->publisher->sets_expiry
	                                  ? draft->publisher->days * SECONDS_PER_DAY
	                          : head->expires > head->date ? head->expires - head->date
	                                                       : 0;
	if (draft->is_new)
		head->name = url_file_name(arena, commit->place);
	head->name = arena_slice(arena, head->name, strcspn(head->name, "\r\n"));
	head->keys_number = draft->chain.count;
	head->keys_hash = draft->chain.at[draft->chain.count - 1].hash;
	head->serial++;
	head->date = (uint64_t)time(NULL);
	head->expires = lifetime ? head->date + lifetime : 0;
	struct buffer *text = arena_buffer(arena), *file = arena_buffer(arena);
	struct signed_head written;
	head_write(head, text);
	return agent_sign(draft->job, HEAD_NAMESPACE, buffer_text(text), file) &&
	       check_signer(commit, signed_head_open(arena, file, &written), &written.signer) &&
	       place_put(draft->job, commit->place, "head", file, commit->etag, &commit->conflicts);
}

static bool attempt_commit(struct commit *commit, enum draft_mode mode, draft_edit *edit,
                           void *context)
{
	struct draft *draft = &commit->draft;
	if (!read_repository(commit, mode))
		return false;
	const struct buffer *old_text = draft->text;
	if (!edit(draft, context))
		return false;
	const bool index_differs = draft->is_new || draft->text != old_text;
	if (draft->job->dry_run || !draft->signer.text ||
	    !(index_differs || keys_differ(draft) ||
	      draft->chain.count != draft->head.keys_number || draft->renews ||
	      draft->publisher->sets_expiry))
		return true;
	return write_list(commit) &&
	       (commit->conflicts || (write_files(commit, index_differs) && write_head(commit)));
}

bool draft_commit(struct repo_job *job, const struct publisher *publisher, enum draft_mode mode,
                  draft_edit *edit, void *context)
{
	struct report *report = job->report;
	struct draft start = { job, .publisher = publisher };
	struct commit commit = { .report = report,
		                 publisher->place,
		                 .shown = url_shown(report->arena, publisher->place) };
	if (publisher->days > MOST_DAYS)
		return report_fail(report, PACK_ERROR_USAGE,
		                   "--expires takes at most %d days\n  try: --expires 0, for never",
		                   MOST_DAYS);
	if (publisher->signer && !(draft_key(publisher->signer, &start.signer, report) &&
	                           (commit.staging = place_staging(job, commit.place))))
		return false;
	if (publisher->signer && url_is_local(commit.place) && !job->dry_run &&
	    ((mode == DRAFT_CREATE && !folder_make(commit.place, report)) ||
	     (path_exists(commit.place) && !folder_lock(report->arena, commit.place, report))))
		return false;
	const size_t notices = report->notices.count;
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		commit.draft = start;
		commit.conflicts = false;
		report->notices.count = notices;
		if (!attempt_commit(&commit, mode, edit, context))
			return false;
		if (!commit.conflicts)
			return true;
		/* An uneven pause, so that two publishers do not keep meeting. */
		sleep_ms((int)(hash_finish(hash_text(job->agent), (uint64_t)attempt) %
		               LONGEST_PAUSE_MS));
	}
	return report_fail(report, PACK_ERROR_IO,
	                   "other publishers keep changing %s\n  try: the same command again",
	                   commit.shown);
}
