#include "daemon/store/repository/format/digest.h"

#include <nettle/base16.h>
#include <string.h>

const char *digest_finish(struct arena *arena, struct sha256_ctx *hash)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	char *digits = NEW_ARRAY(arena, char, DIGEST_LENGTH + 1);
	sha256_finish(hash, digest);
	base16_encode_update(digits, sizeof digest, digest);
	return digits;
}

const char *digest_of(struct arena *arena, const void *bytes, size_t size)
{
	struct sha256_ctx hash;
	sha256_init(&hash);
	if (size)
		sha256_update(&hash, size, bytes);
	return digest_finish(arena, &hash);
}

struct blob blob_of(struct arena *arena, const struct buffer *bytes)
{
	buffer_check(bytes);
	return (struct blob){ digest_of(arena, bytes->data, bytes->length), bytes->length };
}

bool is_digest(const char *text)
{
	return strspn(text, "0123456789abcdef") == DIGEST_LENGTH && !text[DIGEST_LENGTH];
}

bool number_parse(const char *text, uint64_t *number)
{
	size_t length = 0;
	for (*number = 0; length < 18 && text[length] >= '0' && text[length] <= '9'; length++)
		*number = *number * 10 + (uint64_t)(text[length] - '0');
	return length && !text[length];
}
