/* The index cache on disk: a header, then blocks. A reader skips blocks that it does not know.
 *
 * In a block every number is a varint (seven bits a byte, lowest first), and a text is 1 + its
 * offset in STRS, or 0 for none.
 *
 *   STRS  each string once, ended by a NUL; the first is the version of packd that wrote them
 *   NODE  the formats that were read; the number of roots; then each node, parents first: name,
 *         type, format, the formats seen in it, whether it is a modpack, keeps its suffix, is
 *         trusted; if so its stamp and, for a pack, its Info's stamp and 1 + its offset in PACK;
 *         and last its number of children
 *   PACK  for each node, its number of packs, then each: the rest of its path, of its parent's
 *         path and of its depth; prefix, name, Info file; values; problems
 */
#ifndef CATALOG_CACHE_FORMAT_H
#define CATALOG_CACHE_FORMAT_H

#include <stdint.h>

#define CACHE_MAGIC "packdidx"

enum { CACHE_FORMAT = 3, CACHE_BYTE_ORDER = 0x01020304 };

struct cache_header {
	char magic[8];
	uint32_t format;
	uint32_t byte_order;
	uint32_t checksum; /* CRC-32 of everything after the header */
};

struct cache_block_header {
	char tag[4];
	uint32_t size; /* of what follows */
};

#endif
