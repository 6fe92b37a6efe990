/* The images that packd seals and clients map. They never leave the machine, so numbers are in
 * its byte order. Every record starts at a multiple of VIEW_UNIT, and an image ends in a NUL, so a
 * text that starts inside it ends inside it.
 *
 * The table: a header, a part for each valid pack in any order, then the arrays that the header
 * names.
 *
 * A part: a view_pack, its arrays and texts, then its files. Its offsets are from its own start, so
 * it can be copied to the next table unchanged.
 *
 * The order: a header, the loaded packs, then a hash table of the names under /packs.
 *
 * The changes: a small table that lies over a full one, with an amendment for each pack that has
 * changed since. That is a part which replaces the pack's own, except that it has only the files
 * that differ, sorted by key. Only a client that asks for changes gets them.
 */
#ifndef VIEW_FORMAT_H
#define VIEW_FORMAT_H

#include "libpack/zip/pack_file.h"

#define VIEW_TABLE_MAGIC "packtbl"
#define VIEW_ORDER_MAGIC "packord"
#define VIEW_CHANGES_MAGIC "packchg"

enum { VIEW_VERSION = 1, VIEW_UNIT = 8 };

/* An offset into an image, in VIEW_UNITs. Its top bit is free for VIEW_SHARED. */
typedef uint32_t view_ref;

#define VIEW_SHARED 0x80000000U
#define VIEW_SIZE_LIMIT ((uint64_t)VIEW_SHARED * VIEW_UNIT)

struct view_header {
	char magic[8];
	uint64_t version;
	uint64_t size;
	uint64_t table_id; /* the same in a table and in the images that go with it */
};

/* An array. In a header `at` is a view_ref; in a part it is in bytes from the part's start. */
struct view_array {
	uint32_t at, count;
};

/* ---- The table ---- */

struct view_table {
	struct view_header header;
	struct view_array packs; /* of view_ref, each to a view_pack */
	struct view_array slots; /* of view_slot: every path, with linear probing */
	uint32_t winner_slot_count;
	uint32_t fault_count; /* packs that could not be listed */
};

struct view_slot {
	uint32_t hash;
	view_ref target; /* 0 if free; a file; or, with VIEW_SHARED, a view_owners */
};

struct view_owner {
	view_ref file;
	uint32_t pack;
};

/* The files of several packs that have one path, by the number of the pack. */
struct view_owners {
	uint32_t count;
	uint32_t winner_slot; /* from 1, in a client's cache of winners; 0 if few owners */
	struct view_owner at[];
};

struct view_pack {
	uint64_t size; /* of the part */
	uint64_t revision;
	struct identity archive; /* of the outermost ZIP */
	uint32_t archived;
	uint32_t path, disk_path;  /* texts: its own, and that of its folder or outermost ZIP */
	struct view_array steps;   /* of zip_entry: the ZIPs inside that one, down to its own */
	struct view_array names;   /* of view_name; the first is its id */
	struct view_array imports; /* of texts */
	struct view_array values;  /* of view_value, in byte order of the keys */
	struct view_array files;   /* of pack_entry, which differ in size; in no order */
	/* If not all files could be listed: an enum pack_code, a text, and a placeholder entry that
	 * lookups return for the unknown ones. Else 0. */
	uint32_t fault_code, fault, placeholder;
};

enum view_name_kind { VIEW_ID, VIEW_ALIAS, VIEW_ASSET };

struct view_name {
	uint32_t text, key;
	uint32_t kind;
	uint32_t first_value, value_count; /* its metadata, among the pack's values */
	uint32_t prefix_length;            /* of those values' keys */
};

struct view_value {
	uint32_t key, file;      /* texts; the file declares it */
	struct view_array items; /* of texts */
	uint32_t is_script;
};

enum view_file_flag {
	VIEW_SPELLED = 1 << 0,   /* its path follows the key, from which it differs */
	VIEW_DISK_PATH = 1 << 1, /* after those comes its path on disk, which differs too */
	VIEW_PLACEHOLDER = 1 << 2,
	VIEW_EXECUTABLE = 1 << 3,
	VIEW_REMOVED = 1 << 4, /* in an amendment: the pack no longer has this key */
	VIEW_HAS_TWIN = 1 << 5 /* for packd: another file of the pack has this key or inode */
};

/* A file. The key is in the record, so that a lookup touches only two places in memory. */
struct pack_entry {
	uint64_t size;
	uint64_t place;  /* in a ZIP: the offset. In a folder: the inode */
	uint64_t detail; /* the packed size; the ctime */
	uint32_t check;  /* the CRC; the rest of the identity */
	uint32_t pack;
	uint32_t hash;
	uint16_t key_length;
	uint16_t units; /* the size of this record */
	uint16_t method;
	uint8_t flags;
	char key[];
};

/* ---- The changes ---- */

struct view_changes {
	/* Its `packs` are the amendments. Its fault_count is that of both tables together. */
	struct view_table table;
	struct view_array numbers; /* of the amended packs, ascending */
};

/* ---- The order ---- */

struct view_order {
	struct view_header header;
	struct view_array loaded; /* of pack numbers, earliest first */
	struct view_array links;  /* of view_link, with linear probing */
};

struct view_link {
	uint32_t hash;
	uint32_t rank; /* the provider's position in the order plus one; 0 if free */
	uint32_t name; /* among the provider's names */
};

static inline uint32_t view_first_slot(uint32_t hash, uint32_t slot_count)
{
	return (uint32_t)((uint64_t)hash * slot_count >> 32);
}

static inline uint32_t view_next_slot(uint32_t slot, uint32_t slot_count)
{
	return slot + 1 < slot_count ? slot + 1 : 0;
}

#endif
