/* An archive that is being installed. One bad entry refuses it, where the catalog would skip that.
 */
#ifndef STORE_INPUT_H
#define STORE_INPUT_H

#include "daemon/store/archive/entries.h"
#include "daemon/store/disk/plain_file.h"

struct input_entry {
	const char *path; /* as entry_safe_path() gives it */
	const char
		*encoded; /* the same in the ZIP's own code page, if that was guessed; else NULL */
	struct zip_record record;
	size_t number; /* its place in the archive */
};

struct input {
	struct zip_source source;
	bool unpacked;     /* `source` is no ZIP, but the bare bytes of the entries */
	const char *shown; /* its name in messages */
	LIST(struct input_entry) entries; /* by path, each folder right before its contents */
	uint64_t unpacked_size;
	bool names_guessed;
	text_list left_out; /* entries that a ZIP made from it would lack, each with the reason */
};

/* Reads the directory into report->arena. The entries have to fit `limit`. */
bool input_open_zip(struct input *zip, struct zip_source source, const char *shown,
                    struct unpack_limit limit, struct report *report);
/* Puts the entries in order. Of those with one path the last stays, as when a tar is added to. */
void input_sort(struct input *input, struct arena *arena);
/* Gives an entry's bytes to `sink`, with its size and CRC checked. */
bool input_read(const struct input *input, const struct input_entry *entry, byte_sink *sink,
                void *context, struct report *report);
/* Reads every entry, and those of the ZIP packs inside, taking their sizes from `limit`. */
bool input_verify_zip(struct zip_source source, const char *shown, struct unpack_limit *limit,
                      struct report *report);

#endif
