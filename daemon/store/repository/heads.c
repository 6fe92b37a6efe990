#include "daemon/store/repository/heads.h"

#include "daemon/store/repository/download.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/format/index.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"

#include <inttypes.h>
#include <string.h>

const char *key_list_name(struct arena *arena, uint64_t number)
{
	return arena_printf(arena, "keys/%" PRIu64, number);
}

const char *index_name(struct arena *arena, const char *hash)
{
	return arena_printf(arena, "index/%s.gz", hash);
}

static bool read_list(struct repo_job *job, struct mirror_head *head, size_t number,
                      const char *hash)
{
	struct arena *arena = job->report->arena;
	const char *urls[] = { arena_path(arena, job->seen_folder, hash), cache_path(job, hash, ""),
		               url_join(arena, head->mirror, key_list_name(arena, number)) };
	for (size_t i = 0; i < COUNT_OF(urls); i++) {
		struct transfer transfer = { .url = urls[i], .size = SIGNED_FILE_LIMIT };
		struct buffer *file;
		if (!transfer_read(job, &transfer, &file))
			return false;
		head->is_incomplete = transfer.outcome != TRANSFER_DONE ||
		                      strcmp(blob_of(arena, file).hash, hash) != 0;
		if (transfer.outcome == TRANSFER_DONE)
			transfer.detail = head->is_incomplete
			                          ? "is not the key list that was signed for"
			                          : signed_list_open(arena, file,
			                                             &head->chain.at[number - 1]);
		head->fault = transfer.detail ? transfer_failure(arena, &transfer) : NULL;
		if (!head->is_incomplete)
			break;
	}
	return true;
}

bool head_verify(struct repo_job *job, const char *mirror, const struct buffer *file,
                 struct mirror_head *head)
{
	struct arena *arena = job->report->arena;
	*head = (struct mirror_head){ .mirror = mirror };
	const char *shown = url_shown(arena, mirror),
		   *fault = signed_head_open(arena, file, &head->signed_head);
	if (fault) {
		head->fault = arena_printf(arena, "%s: the head %s", shown, fault);
		return true;
	}
	/* Each file has the hash of the one before, so they are read from the last. */
	key_chain *chain = &head->chain;
	chain->count = chain->room = (size_t)head->signed_head.head.keys_number;
	chain->at = NEW_ARRAY(arena, struct signed_list, chain->count);
	for (size_t number = chain->count; number && !head->fault; number--)
		if (!read_list(job, head, number,
		               number == chain->count ? head->signed_head.head.keys_hash
		                                      : chain->at[number].list.previous))
			return false;
	if (!head->fault && (fault = chain_fault(arena, chain, &head->signed_head)))
		head->fault = arena_printf(arena, "%s: %s", shown, fault);
	return true;
}

void chain_cache(struct repo_job *job, const key_chain *chain)
{
	struct report quiet = { .arena = job->report->arena };
	LIST_EACH (list, chain) {
		const char *path = cache_path(job, list->hash, "");
		if (stamp_at(path).size != list->file->length)
			file_put(path, list->file, NULL, &quiet);
	}
}

bool index_download(struct repo_job *job, const text_list *mirrors, const struct head *head,
                    struct buffer *text, const char **fault)
{
	struct arena *arena = job->report->arena;
	struct download download = { *mirrors, index_name(arena, head->index.hash), head->index,
		                     .bytes = arena_buffer(arena) };
	*fault = "the index is larger than the limit of 1 GiB";
	if (head->index.size > INDEX_BYTE_LIMIT)
		return true;
	if (!downloads_run(job, &(download_list){ &download, 1, 1 }, "downloading the index"))
		return false;
	if (!download.path)
		*fault = texts_join(arena, &download.causes, "\n  ", SIZE_MAX);
	else if ((*fault = index_inflate(download.bytes, text)))
		*fault = arena_printf(arena, "the index %s", *fault);
	buffer_free(download.bytes);
	return true;
}
