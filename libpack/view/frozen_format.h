/* A frozen file, as packd writes it and libpack reads it. This is stored data, which every later
 * release has to open: pack-frozen(5) has the whole layout.
 *
 * Its tables have the records of format.h as a little-endian machine lays them out, so that such a
 * machine uses them where they are mapped. Any other converts them when it opens the file. */
#ifndef VIEW_FROZEN_FORMAT_H
#define VIEW_FROZEN_FORMAT_H

#include "libpack/view/format.h"

#define FROZEN_HEADER_NAME "packd-frozen"
#define FROZEN_TABLES_NAME "packd-tables"
/* The ZIP's comment, with the CRC of all before it but the contents of the packs' files. */
#define FROZEN_COMMENT_FORMAT "frozen by packd, CRC %08x"

enum {
	FROZEN_VERSION = 1,
	FROZEN_BYTE_ORDER = 0x01020304,
	FROZEN_COMMENT_SIZE = sizeof "frozen by packd, CRC 01234567" - 1,
	/* The header is the contents of the ZIP's first entry. */
	FROZEN_HEADER_AT = 30 + sizeof FROZEN_HEADER_NAME - 1,
	FROZEN_HEADER_SIZE = 56,
	/* In a part: where the 32-bit numbers start, and where those of the view_pack end. */
	FROZEN_PART_WORDS_AT = 48,
	FROZEN_PART_SIZE = 112,
	FROZEN_KEY_AT = 43 /* in a file's record */
};

/* What follows the version and the byte order. */
struct frozen_header {
	uint64_t size; /* of the whole file */
	uint64_t tables_at, tables_size;
	struct view_array packs, slots, links; /* in the tables, where they follow the parts */
};

static inline uint64_t frozen_mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0xd6e8feb86659fd93U;
	return state ^ state >> 29;
}

/* The hash in the tables. It can never change, whatever becomes of hash_bytes(). */
static inline uint32_t frozen_hash(const char *text, size_t size)
{
	const unsigned char *bytes = (const unsigned char *)text;
	uint64_t state = size, last = size < 8 ? 0 : zip_u64(bytes + size - 8);
	for (size_t at = 0; size < 8 && at < size; at++)
		last = last << 8 | bytes[at];
	for (size_t at = 0; at + 8 < size; at += 8)
		state = frozen_mix(state, zip_u64(bytes + at));
	return (uint32_t)(frozen_mix(frozen_mix(state, last), 0) >> 32);
}

#endif
