/* Making a repository, and changing who may sign it. */
#include "daemon/store/repository/draft.h"

#include <string.h>

static bool note_fingerprint(struct draft *draft, void *fingerprint)
{
	*(const char **)fingerprint = draft->signer.fingerprint;
	return true;
}

bool repo_init(struct repo_job *job, const struct publisher *publisher, const char **fingerprint)
{
	return draft_commit(job, publisher, DRAFT_CREATE, note_fingerprint, (void *)fingerprint);
}

struct key_change {
	key_array added, retired; /* of the latter, only the fingerprints */
	text_list *fingerprints;
};

static bool change_keys(struct draft *draft, void *context)
{
	const struct key_change *change = context;
	struct report *report = draft->job->report;
	key_array keys = { 0 };
	LIST_EACH (key, &change->retired) {
		if (!chain_names(&draft->chain, key->fingerprint))
			return report_fail(report, PACK_ERROR_REFUSED,
			                   "%s is none of this repository's keys\n  try: the same "
			                   "without --retire, which lists them",
			                   key->fingerprint);
		if (strcmp(key->fingerprint, draft->signer.fingerprint) == 0)
			return report_fail(report, PACK_ERROR_REFUSED,
			                   "a key cannot retire itself, since the new head needs a "
			                   "key that stays\n"
			                   "  try: --add another key first, and then --retire this "
			                   "one with --sign for the other");
	}
	LIST_EACH (key, &draft->keys)
		if (!keys_include(&change->retired, key->fingerprint))
			LIST_ADD(report->arena, &keys, *key);
	LIST_EACH (key, &change->added)
		if (!keys_include(&keys, key->fingerprint) &&
		    !keys_include(&change->retired, key->fingerprint))
			LIST_ADD(report->arena, &keys, *key);
	draft->keys = keys;
	change->fingerprints->count = 0;
	LIST_EACH (key, &keys)
		LIST_ADD(report->arena, change->fingerprints, key->fingerprint);
	return true;
}

bool repo_keys(struct repo_job *job, const struct publisher *publisher, const text_list *added,
               const text_list *retired, text_list *fingerprints)
{
	struct key_change change = { .fingerprints = fingerprints };
	struct public_key key;
	if (!publisher->signer && (added->count || retired->count || publisher->sets_expiry))
		return report_fail(job->report, PACK_ERROR_USAGE,
		                   "a change of the keys has to be signed\n  try: --sign KEYFILE");
	LIST_EACH (line, added) {
		if (!draft_key(*line, &key, job->report))
			return false;
		LIST_ADD(job->report->arena, &change.added, key);
	}
	LIST_EACH (line, retired) {
		key = (struct public_key){ .fingerprint = *line };
		if (!is_fingerprint(*line) && !draft_key(*line, &key, job->report))
			return false;
		LIST_ADD(job->report->arena, &change.retired, key);
	}
	return draft_commit(job, publisher, DRAFT_CHANGE, change_keys, &change);
}
