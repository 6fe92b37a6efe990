/* A ZIP on its way into a root. The catalog skips a bad entry; here one refuses the whole file. */
#ifndef STORE_INCOMING_H
#define STORE_INCOMING_H

#include "daemon/store/entries.h"
#include "daemon/store/plain_file.h"

struct incoming_entry {
	const char *path; /* as entry_admit() gives it */
	struct zip_entry entry;
	bool is_folder;
};

struct incoming {
	struct zip_source source;
	const char *shown;                   /* its name in messages */
	LIST(struct incoming_entry) entries; /* by path, each folder right before its contents */
	uint64_t unpacked_size;
};

/* Reads the directory into report->arena. The entries have to fit `allowance`. */
bool incoming_open(struct incoming *zip, struct zip_source source, const char *shown,
                   struct allowance allowance, struct report *report);
/* Gives an entry's bytes to `sink`, with its size and CRC checked. */
bool incoming_read(const struct incoming *zip, const struct incoming_entry *entry, byte_sink *sink,
                   void *context, struct report *report);
/* Reads every entry, and those of the ZIP packs inside, taking their sizes from `allowance`. */
bool incoming_audit(struct zip_source source, const char *shown, struct allowance *allowance,
                    struct report *report);

#endif
