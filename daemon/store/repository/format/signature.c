#include "daemon/store/repository/format/signature.h"

#include "daemon/support/sha256.h"

#include <nettle/base64.h>
#include <nettle/eddsa.h>
#include <string.h>

#define KEY_TYPE "ssh-ed25519"
#define MAGIC "SSHSIG"
#define BEGIN "-----BEGIN SSH SIGNATURE-----\n"
#define END "-----END SSH SIGNATURE-----\n"

struct bytes {
	const uint8_t *at; /* NULL once a read has failed */
	size_t size;
};

static struct bytes take(struct bytes *from, size_t size)
{
	if (!from->at || size > from->size)
		return *from = (struct bytes){ 0 };
	const struct bytes taken = { from->at, size };
	*from = (struct bytes){ from->at + size, from->size - size };
	return taken;
}

static uint32_t take_number(struct bytes *from)
{
	const uint8_t *at = take(from, 4).at;
	return at ? (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3]
	          : 0;
}

static struct bytes take_string(struct bytes *from)
{
	return take(from, take_number(from));
}

static bool is_text(struct bytes bytes, const char *text)
{
	return bytes.at && bytes.size == strlen(text) && memcmp(bytes.at, text, bytes.size) == 0;
}

/* The `size` bytes of a key or signature, which follow the name of its type; or NULL. */
static const uint8_t *ed25519_part(struct bytes from, size_t size)
{
	const bool is_typed = is_text(take_string(&from), KEY_TYPE);
	const struct bytes part = take_string(&from);
	return is_typed && part.size == size && !from.size ? part.at : NULL;
}

static void add_string(struct buffer *out, struct bytes bytes)
{
	const uint8_t length[4] = { 0, 0, 0, (uint8_t)bytes.size }; /* all that we add are short */
	buffer_add(out, length, sizeof length);
	buffer_add(out, bytes.at, bytes.size);
}

static struct bytes decode(struct arena *arena, const char *text, size_t length)
{
	size_t size = BASE64_DECODE_LENGTH(length);
	uint8_t *bytes = NEW_ARRAY(arena, uint8_t, size + 1);
	struct base64_decode_ctx decoder;
	base64_decode_init(&decoder);
	return base64_decode_update(&decoder, &size, bytes, length, text) &&
	                       base64_decode_final(&decoder)
	               ? (struct bytes){ bytes, size }
	               : (struct bytes){ 0 };
}

static const char *encode_unpadded(struct arena *arena, const char *prefix, struct bytes bytes)
{
	char *text =
		NEW_ARRAY(arena, char, strlen(prefix) + BASE64_ENCODE_RAW_LENGTH(bytes.size) + 1);
	base64_encode_raw(stpcpy(text, prefix), bytes.size, bytes.at);
	text[strcspn(text, "=")] = '\0';
	return text;
}

static struct bytes hash_of(struct arena *arena, bool is_sha512, const void *bytes, size_t size)
{
	uint8_t *digest = NEW_ARRAY(arena, uint8_t, SHA512_DIGEST_SIZE);
	if (is_sha512) {
		struct sha512_ctx hash;
		sha512_init(&hash);
		sha512_update(&hash, size, bytes);
#if NETTLE_VERSION_MAJOR >= 4
		sha512_digest(&hash, digest);
#else
		sha512_digest(&hash, SHA512_DIGEST_SIZE, digest);
#endif
		return (struct bytes){ digest, SHA512_DIGEST_SIZE };
	}
	struct sha256_ctx hash;
	sha256_init(&hash);
	sha256_update(&hash, size, bytes);
	sha256_finish(&hash, digest);
	return (struct bytes){ digest, SHA256_DIGEST_SIZE };
}

static struct public_key key_of(struct arena *arena, struct bytes blob)
{
	return (struct public_key){
		encode_unpadded(arena, KEY_TYPE " ", blob),
		encode_unpadded(arena, "SHA256:", hash_of(arena, false, blob.at, blob.size))
	};
}

bool key_parse(struct arena *arena, const char *line, struct public_key *key)
{
	if (strncmp(line, KEY_TYPE " ", sizeof KEY_TYPE) != 0)
		return false;
	line += sizeof KEY_TYPE;
	const struct bytes blob = decode(arena, line, strcspn(line, " \t\r\n"));
	if (!ed25519_part(blob, ED25519_KEY_SIZE))
		return false;
	*key = key_of(arena, blob);
	return true;
}

const char *signed_open(struct arena *arena, const struct buffer *file, const char *name_space,
                        struct public_key *signer, char **text)
{
	const bool is_armoured = file->length && strlen(file->data) == file->length &&
	                         strncmp(file->data, BEGIN, strlen(BEGIN)) == 0;
	const char *start = is_armoured ? file->data + strlen(BEGIN) : "",
		   *end = strstr(start, END);
	if (!end)
		return "does not start with a signature";
	struct bytes rest = decode(arena, start, (size_t)(end - start));
	if (!is_text(take(&rest, strlen(MAGIC)), MAGIC) || take_number(&rest) != 1)
		return "has a damaged signature";
	const struct bytes blob = take_string(&rest);
	const struct bytes purpose = take_string(&rest);
	const struct bytes reserved = take_string(&rest);
	const struct bytes hash_name = take_string(&rest);
	const uint8_t *signature = ed25519_part(take_string(&rest), ED25519_SIGNATURE_SIZE);
	const uint8_t *key = ed25519_part(blob, ED25519_KEY_SIZE);
	const bool is_sha512 = is_text(hash_name, "sha512");
	if (!signature || !key || rest.size || reserved.size ||
	    !(is_sha512 || is_text(hash_name, "sha256")))
		return "has a signature that is damaged, or not by an Ed25519 key";
	if (!is_text(purpose, name_space))
		return "has a signature that was made for another purpose";

	*text = arena_text(arena, end + strlen(END));
	struct buffer *message = arena_buffer(arena);
	buffer_add_text(message, MAGIC);
	add_string(message, purpose);
	add_string(message, reserved);
	add_string(message, hash_name);
	add_string(message, hash_of(arena, is_sha512, *text, strlen(*text)));
	buffer_check(message);
	if (!ed25519_sha512_verify(key, message->length, (const uint8_t *)message->data, signature))
		return "does not match its signature: it was changed after it was signed";
	*signer = key_of(arena, blob);
	return NULL;
}
