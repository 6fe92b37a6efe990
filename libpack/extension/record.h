/* The stream format, which pack_extension(3) describes. Numbers are little-endian.
 *
 *   record:  "PKOB", version (4), size of the record (4), type id, sections, CRC-32 (4)
 *   section: id, size (4), bytes; in byte order of the ids
 *   id:      length (1), bytes
 */
#ifndef EXTENSION_RECORD_H
#define EXTENSION_RECORD_H

#include "libpack/common/error.h"

struct span {
	const unsigned char *bytes;
	size_t size;
};

struct section {
	struct span id, data;
};

struct span span_of_text(const char *text);
int span_compare(struct span a, struct span b);

/* Checks the whole record at the start of `stream`, and finds its sections and its size. */
bool record_open(struct span stream, const char *type, struct span *sections, size_t *size,
                 pack_error *error);
/* Takes the first section off `sections`. False at their end. */
bool section_next(struct span *sections, struct section *section);

/* What a record needs beside its sections, and a section beside its data. */
size_t record_overhead(const char *type);
size_t section_overhead(struct span id);
/* Both return where the contents go. */
unsigned char *record_begin(unsigned char *record, const char *type, size_t size);
unsigned char *section_begin(unsigned char *out, struct span id, size_t size);
/* Puts the checksum in the last bytes. */
void record_seal(unsigned char *record, size_t size);

#endif
