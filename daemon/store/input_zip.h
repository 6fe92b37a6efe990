/* A ZIP that is being installed. One bad entry refuses it, where the catalog would skip that. */
#ifndef STORE_INPUT_ZIP_H
#define STORE_INPUT_ZIP_H

#include "daemon/store/entries.h"
#include "daemon/store/plain_file.h"

struct input_entry {
	const char *path; /* as entry_safe_path() gives it */
	struct zip_entry entry;
	bool is_folder;
};

struct input_zip {
	struct zip_source source;
	const char *shown;                /* its name in messages */
	LIST(struct input_entry) entries; /* by path, each folder right before its contents */
	uint64_t unpacked_size;
};

/* Reads the directory into report->arena. The entries have to fit `limit`. */
bool input_zip_open(struct input_zip *zip, struct zip_source source, const char *shown,
                    struct unpack_limit limit, struct report *report);
/* Gives an entry's bytes to `sink`, with its size and CRC checked. */
bool input_zip_read(const struct input_zip *zip, const struct input_entry *entry, byte_sink *sink,
                    void *context, struct report *report);
/* Reads every entry, and those of the ZIP packs inside, taking their sizes from `limit`. */
bool input_zip_verify(struct zip_source source, const char *shown, struct unpack_limit *limit,
                      struct report *report);

#endif
