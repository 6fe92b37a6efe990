/* A head with the key lists that lead to it, each signed by a key of the one before. */
#ifndef FORMAT_CHAIN_H
#define FORMAT_CHAIN_H

#include "daemon/store/repository/format/head.h"

struct signed_head {
	const struct buffer *file;
	struct public_key signer;
	struct head head;
};

struct signed_list {
	const struct buffer *file;
	const char *hash;
	struct public_key signer;
	struct key_list list;
};

/* From list 1, whose hash is the repository's identity. */
typedef LIST(struct signed_list) key_chain;

/* These check a file's signature and parse it. They return NULL, or what is wrong with the file. */
const char *signed_head_open(struct arena *arena, const struct buffer *file,
                             struct signed_head *head);
const char *signed_list_open(struct arena *arena, const struct buffer *file,
                             struct signed_list *list);

/* Whether `next` may follow the first `count` lists. */
bool chain_admits(const key_chain *chain, size_t count, const struct signed_list *next);
/* Why the chain does not authorize the head; or NULL. */
const char *chain_fault(struct arena *arena, const key_chain *chain,
                        const struct signed_head *head);
/* Whether that key has signed one of the lists. Only that shows it to be the repository's: anybody
 * can write a list that names another's key. */
bool chain_is_signed_by(const key_chain *chain, const char *fingerprint);
bool chain_names(const key_chain *chain, const char *fingerprint);

#endif
