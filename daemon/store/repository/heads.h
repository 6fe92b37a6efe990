/* Reading a repository's signed files, for clients and publishers alike. */
#ifndef REPOSITORY_HEADS_H
#define REPOSITORY_HEADS_H

#include "daemon/store/repository/format/chain.h"
#include "daemon/store/repository/job.h"

/* A head as one mirror has it. */
struct mirror_head {
	const char *mirror;
	struct signed_head signed_head;
	key_chain chain;
	const char *fault;  /* why it cannot be used; or NULL */
	bool is_incomplete; /* the fault is that a file which it names could not be had */
};

/* Checks the head in `file` and its key lists against each other, but against no trusted key. A bad
 * head does not fail this, but has a `fault`. */
bool head_verify(struct repo_job *job, const char *mirror, const struct buffer *file,
                 struct mirror_head *head);
/* Keeps the lists, so that they are fetched only once. */
void chain_cache(struct repo_job *job, const key_chain *chain);
/* Gets the text of the head's index. If it cannot, that only sets *fault. */
bool index_download(struct repo_job *job, const text_list *mirrors, const struct head *head,
                    struct buffer *text, const char **fault);

const char *key_list_name(struct arena *arena, uint64_t number);
const char *index_name(struct arena *arena, const char *hash);

#endif
