/* The names in an archive that are not UTF-8. Nothing records their code page, so it is guessed
 * from all of them together. */
#ifndef ARCHIVE_CODE_PAGE_H
#define ARCHIVE_CODE_PAGE_H

#include "daemon/support/arena.h"
#include "libpack/zip/zip.h"

enum name_source {
	NAMES_OF_ZIP,
	NAMES_OF_TAR,
	NAMES_AS_CP437 /* of a ZIP, with no guess: as release 0.1 read them */
};

struct name_decoder;

struct name_decoder *name_decoder_create(struct arena *arena, enum name_source source);
/* Takes a name as evidence. Give it all of them before decoding any. */
void name_decoder_learn(struct name_decoder *decoder, const char *name, size_t length);
/* The same for each record in `size` bytes of a ZIP's directory. */
void name_decoder_learn_zip(struct name_decoder *decoder, const unsigned char *records,
                            size_t size);

/* Adds the name as UTF-8, with '/' between folders. `says_utf8` is the archive's own claim. Returns
 * whether it took the guess. */
bool name_decode(struct name_decoder *decoder, const char *name, size_t length, bool says_utf8,
                 struct buffer *out);
/* Adds a name that took the guess in its own code page, but with '/' between folders. */
void name_keep_encoded(const struct name_decoder *decoder, const char *name, size_t length,
                       struct buffer *out);
/* Says which code page was guessed, for how many names; NULL if no name needed it. */
const char *name_decoder_warning(const struct name_decoder *decoder);

/* How much of a UTF-8 name a message shows, for "%.*s". */
int shown_length(const char *name);

#endif
