/* SHA-256 as 64 hexadecimal digits, by which a repository names its files. */
#ifndef FORMAT_DIGEST_H
#define FORMAT_DIGEST_H

#include "daemon/support/arena.h"
#include "daemon/support/sha256.h"

enum { DIGEST_LENGTH = 2 * SHA256_DIGEST_SIZE };

/* A file, by its contents. */
struct blob {
	const char *hash;
	uint64_t size;
};

const char *digest_finish(struct arena *arena, struct sha256_ctx *hash);
const char *digest_of(struct arena *arena, const void *bytes, size_t size);
struct blob blob_of(struct arena *arena, const struct buffer *bytes);
/* Whether it is 64 digits in lower case, and so safe as a file name. */
bool is_digest(const char *text);
/* Reads 1 to 18 decimal digits, and nothing else. */
bool number_parse(const char *text, uint64_t *number);

#endif
