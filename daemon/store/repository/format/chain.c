#include "daemon/store/repository/format/chain.h"

#include <string.h>

const char *signed_head_open(struct arena *arena, const struct buffer *file,
                             struct signed_head *head)
{
	char *text;
	head->file = file;
	const char *fault = signed_open(arena, file, HEAD_NAMESPACE, &head->signer, &text);
	return fault ? fault : head_parse(arena, text, &head->head);
}

const char *signed_list_open(struct arena *arena, const struct buffer *file,
                             struct signed_list *list)
{
	char *text;
	list->file = file;
	list->hash = blob_of(arena, file).hash;
	const char *fault = signed_open(arena, file, KEYS_NAMESPACE, &list->signer, &text);
	return fault ? fault : key_list_parse(arena, text, &list->list);
}

bool chain_admits(const key_chain *chain, size_t count, const struct signed_list *next)
{
	const struct signed_list *last = count ? &chain->at[count - 1] : next;
	return next->list.number == count + 1 &&
	       (!count || strcmp(next->list.previous, last->hash) == 0) &&
	       keys_include(&last->list.keys, next->signer.fingerprint);
}

const char *chain_fault(struct arena *arena, const key_chain *chain, const struct signed_head *head)
{
	for (size_t i = 0; i < chain->count; i++)
		if (!chain_admits(chain, i, &chain->at[i]))
			return arena_printf(
				arena, "keys/%zu does not follow from the list before it", i + 1);
	const struct signed_list *last = &chain->at[chain->count - 1];
	const char *signer = head->signer.fingerprint;
	if (strcmp(last->hash, head->head.keys_hash) != 0)
		return arena_printf(arena, "keys/%zu is not the list that the head names",
		                    chain->count);
	if (keys_include(&last->list.keys, signer))
		return NULL;
	return arena_printf(arena, "the head is signed by %s, which %s", signer,
	                    chain_names(chain, signer) ? "is retired" : "is none of its keys");
}

bool chain_is_signed_by(const key_chain *chain, const char *fingerprint)
{
	LIST_EACH (each, chain)
		if (strcmp(each->signer.fingerprint, fingerprint) == 0)
			return true;
	return false;
}

bool chain_names(const key_chain *chain, const char *fingerprint)
{
	LIST_EACH (each, chain)
		if (keys_include(&each->list.keys, fingerprint))
			return true;
	return false;
}
