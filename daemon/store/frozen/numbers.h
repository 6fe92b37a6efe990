/* Little-endian numbers in a buffer. */
#ifndef FROZEN_NUMBERS_H
#define FROZEN_NUMBERS_H

#include "libpack/common/buffer.h"
#include "libpack/view/format.h"

static inline void add_number(struct buffer *out, uint64_t value, size_t size)
{
	unsigned char bytes[sizeof value];
	for (size_t i = 0; i < sizeof bytes; i++)
		bytes[i] = (unsigned char)(value >> 8 * i);
	buffer_add(out, bytes, size);
}

static inline void add_u16(struct buffer *out, uint64_t value)
{
	add_number(out, value, sizeof(uint16_t));
}

static inline void add_u32(struct buffer *out, uint64_t value)
{
	add_number(out, value, sizeof(uint32_t));
}

static inline void add_u64(struct buffer *out, uint64_t value)
{
	add_number(out, value, sizeof(uint64_t));
}

static inline void add_array(struct buffer *out, struct view_array array)
{
	add_u32(out, array.at);
	add_u32(out, array.count);
}

/* Adds up to seven zeros. */
static inline void pad_to_unit(struct buffer *out)
{
	add_number(out, 0, -out->length % sizeof(uint64_t));
}

#endif
