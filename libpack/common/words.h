/* Scanning text eight bytes at a time (SWAR), for the code that every path goes through. */
#ifndef COMMON_WORDS_H
#define COMMON_WORDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EVERY_BYTE(value) (0x0101010101010101U * (value))

static inline uint64_t word_at(const char *text)
{
	uint64_t word;
	memcpy(&word, text, sizeof word);
	return word;
}

/* The top bit of each byte that is a capital letter. It means nothing unless all are ASCII. */
static inline uint64_t word_capitals(uint64_t word)
{
	return (word + EVERY_BYTE(0x80 - 'A')) & ~(word + EVERY_BYTE(0x7f - 'Z')) &
	       EVERY_BYTE(0x80);
}

/* Whether `marks` sets a byte's top bit for any word of `text`. Short text is padded with '_'. */
static inline bool any_word(const char *text, size_t length, uint64_t (*marks)(uint64_t word))
{
	char padded[] = "________";
	if (length < 8) {
		text = memcpy(padded, text, length);
		length = 8;
	}
	uint64_t seen = marks(word_at(text + length - 8));
	for (size_t at = 0; at + 8 < length; at += 8)
		seen |= marks(word_at(text + at));
	return (seen & EVERY_BYTE(0x80)) != 0;
}

#endif
