/* Nettle's SHA-256, with the one call that differs between Nettle 3 and 4. */
#ifndef SUPPORT_SHA256_H
#define SUPPORT_SHA256_H

#include <nettle/sha2.h>
#include <nettle/version.h>

static inline void sha256_finish(struct sha256_ctx *hash, uint8_t digest[static SHA256_DIGEST_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(hash, digest);
#else
	sha256_digest(hash, SHA256_DIGEST_SIZE, digest);
#endif
}

#endif
