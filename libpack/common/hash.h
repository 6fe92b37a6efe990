/* The hash of tables in memory. Its value depends on the byte order, so no stored file holds it. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0xd6e8feb86659fd93U;
	return state ^ state >> 29;
}

static inline uint32_t hash_finish(uint64_t state, uint64_t word)
{
	return (uint32_t)(hash_mix(hash_mix(state, word), 0) >> 32);
}

static inline uint32_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t state = size, word = 0;
	if (size < sizeof word) {
		for (size_t i = 0; i < size; i++)
			word = word << 8 | (unsigned char)bytes[i];
	} else {
		const char *last = bytes + size - sizeof word;
		for (; bytes < last; bytes += sizeof word) {
			memcpy(&word, bytes, sizeof word);
			state = hash_mix(state, word);
		}
		memcpy(&word, last, sizeof word);
	}
	return hash_finish(state, word);
}

static inline uint32_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

#endif
