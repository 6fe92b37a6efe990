/* What files in ZIPs cost with nothing on top: a bare hash table, exact in letter case; every ZIP
 * kept open; pread, libdeflate and a CRC. It trusts its input. */
#include "libpack/common/hash.h"
#include "libpack/os/memory.h"
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	BUFFER_SIZE = 1 << 20,
	HUGE_PAGE = 2 << 20,
	END_RECORD_SIZE = 22,
	FILES_PER_ZIP = 201,
	NAME_ROOM = 32,
	HEADER_ROOM = 256
};

static struct entry {
	const char *name;
	uint32_t pack, offset, packed_size, size, crc;
} * entries;

static struct slot {
	uint32_t hash, entry; /* from 1; 0 marks a free slot */
} * slots;

static size_t mask;
static int *zips;
static char *names;
static struct lines ids;
static struct libdeflate_decompressor *inflater;
static unsigned char packed[BUFFER_SIZE], unpacked[BUFFER_SIZE];

static uint32_t u16(const unsigned char *at)
{
	return at[0] | (uint32_t)at[1] << 8;
}

static uint32_t u32(const unsigned char *at)
{
	return u16(at) | u16(at + 2) << 16;
}

static struct slot *probe(const char *name, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct slot *slot = &slots[i & mask];
		if (!slot->entry ||
		    (slot->hash == hash && strcmp(entries[slot->entry].name, name) == 0))
			return slot;
	}
}

/* Later packs override earlier ones. */
static void index_zip(uint32_t pack)
{
	static uint32_t count;
	char path[256];
	snprintf(path, sizeof path, "packs/%s.pack", ids.at[pack]);
	const int fd = zips[pack] = open(path, O_RDONLY);
	REQUIRE(pread(fd, packed, END_RECORD_SIZE, lseek(fd, -END_RECORD_SIZE, SEEK_END)) ==
	        END_RECORD_SIZE);
	const uint32_t size = u32(packed + 12);
	REQUIRE(u16(packed + 10) == FILES_PER_ZIP &&
	        pread(fd, packed, size, u32(packed + 16)) == size);
	for (const unsigned char *at = packed; at < packed + size;
	     at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32)) {
		REQUIRE(u16(at + 28) < NAME_ROOM);
		const char *name = memcpy(names, at + 46, u16(at + 28));
		names += u16(at + 28) + 1;
		entries[++count] = (struct entry){ name,         pack,         u32(at + 42),
			                           u32(at + 20), u32(at + 24), u32(at + 16) };
		const uint32_t hash = hash_text(name);
		*probe(name, hash) = (struct slot){ hash, count };
	}
}

static const void *lookup(const char *path)
{
	const struct slot *slot = probe(path, hash_text(path));
	return slot->entry ? &entries[slot->entry] : NULL;
}

static unsigned long pack_number(const void *entry)
{
	return ((const struct entry *)entry)->pack;
}

static const void *read_whole(const char *path, size_t *size)
{
	const struct entry *entry = lookup(path);
	REQUIRE(entry && pread(zips[entry->pack], packed, entry->packed_size + HEADER_ROOM,
	                       entry->offset) > 0);
	const unsigned char *data = packed + 30 + u16(packed + 26) + u16(packed + 28);
	REQUIRE(libdeflate_deflate_decompress(inflater, data, entry->packed_size, unpacked,
	                                      entry->size, NULL) == LIBDEFLATE_SUCCESS);
	*size = entry->size;
	return libdeflate_crc32(0, unpacked, entry->size) == entry->crc ? unpacked : NULL;
}

static void *plain_memory(size_t size)
{
	return calloc(1, size);
}

/* Page faults would otherwise be half of the time of a start. */
static void *huge_pages(size_t size)
{
	size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	char *memory = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	memory += -(uintptr_t)memory % HUGE_PAGE;
	os_advise_huge_pages(memory, size);
	return memory;
}

static void index_all(void *(*allocate)(size_t size))
{
	const size_t files = ids.count * FILES_PER_ZIP;
	for (mask = 1; mask < 2 * files;)
		mask = mask * 2 + 1;
	entries = allocate((files + 1) * sizeof *entries);
	names = allocate((files + 1) * NAME_ROOM);
	slots = allocate((mask + 1) * sizeof *slots);
	zips = calloc(ids.count + 1, sizeof *zips);
	inflater = libdeflate_alloc_decompressor();
	REQUIRE(entries && names && slots && zips && inflater);
	for (uint32_t pack = 0; pack < ids.count; pack++)
		index_zip(pack);
}

/* From nothing to a first lookup, on one core. It reads no Info, and solves and saves no order. */
void floor_index(char **arguments)
{
	(void)arguments;
	ids = read_lines("ids.txt");
	const struct lines paths = read_lines("paths.txt");
	const double start = now_ns();
	index_all(huge_pages);
	REQUIRE(lookup(paths.at[0]));
	print_figure("ms", (now_ns() - start) / 1e6);
}

void floor_files(char **arguments)
{
	(void)arguments;
	ids = read_lines("ids.txt");
	index_all(plain_memory);
	measure_files(&(struct file_source){ lookup, pack_number, read_whole, SIZE_MAX });
}
