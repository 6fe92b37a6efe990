/* Reads from large compressed data, in processor time. */
#include "libpack/pack.h"
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { PART = 4096, BLOCK = 32768, READS = 2000, PEER_POINTS = 64 };

static pack_view *view;
static const pack_entry *entry;
static pack_stream *stream;

static double processor_ns(void)
{
	struct timespec now;
	REQUIRE(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Not from getrusage(), which counts the program that this process ran before its exec. */
static double peak_mib(void)
{
	static const char key[] = "VmHWM:";
	const struct lines status = read_lines("/proc/self/status");
	for (size_t i = 0; i < status.count; i++)
		if (strncmp(status.at[i], key, strlen(key)) == 0)
			return strtod(status.at[i] + strlen(key), NULL) / 1024;
	give_up(key);
}

static void look_up(const char *path)
{
	pack_client *client = pack_connect(NULL, NULL);
	view = client ? pack_view_acquire(client, NULL) : NULL;
	REQUIRE(view && (entry = pack_lookup(view, path)));
	pack_close(client);
}

/* PATH: the first read that this process makes. */
void packd_read_once(char **arguments)
{
	size_t size;
	look_up(arguments[0]);
	const double start = processor_ns();
	void *bytes = pack_read(view, entry, &size, NULL);
	print_figure("us", (processor_ns() - start) / 1e3);
	REQUIRE(bytes);
	print_figure("digest", libdeflate_crc32(0, bytes, size));
	print_figure("mib", peak_mib());
	pack_free(bytes);
}

/* One pass from front to back, then the same random parts for every reader. */
static void measure_parts(uint64_t size, void (*read_part)(unsigned char *part, uint64_t offset))
{
	unsigned char part[PART];
	uint32_t digest = 0;
	for (uint64_t offset = 0; offset + PART <= size; offset += PART)
		read_part(part, offset);
	uint64_t seed = 1;
	const double start = processor_ns();
	for (int i = 0; i < READS; i++) {
		seed = seed * 6364136223846793005U + 1442695040888963407U;
		read_part(part, (seed >> 16) % (size - PART));
		digest = libdeflate_crc32(digest, part, PART);
	}
	print_figure("us", (processor_ns() - start) / READS / 1e3);
	print_figure("digest", digest);
	print_figure("mib", peak_mib());
}

static void read_at_offset(unsigned char *part, uint64_t offset)
{
	REQUIRE(pack_read_at(view, entry, offset, part, PART, NULL) == PART);
}

static void seek_and_read(unsigned char *part, uint64_t offset)
{
	REQUIRE(pack_stream_seek(stream, offset, NULL) &&
	        pack_stream_read(stream, part, PART, NULL) == PART);
}

/* PATH at|stream */
void packd_parts(char **arguments)
{
	look_up(arguments[0]);
	if (strcmp(arguments[1], "stream") == 0)
		REQUIRE(stream = pack_stream_open(view, entry, NULL));
	measure_parts(pack_entry_size(view, entry), stream ? seek_and_read : read_at_offset);
}

/* ---- The peer: zlib with 64 restart points, as release 0.1.0 had, on data in memory ---- */

static z_stream inflater, points[PEER_POINTS];
static uint64_t gap;

static void inflate_until(unsigned char *out, uint64_t end)
{
	static unsigned char skipped[BLOCK];
	while (inflater.total_out < end) {
		z_stream *point = &points[inflater.total_out / gap];
		if (!point->state)
			REQUIRE(inflateCopy(point, &inflater) == Z_OK);
		const uint64_t to_point = gap - inflater.total_out % gap;
		uint64_t size = end - inflater.total_out;
		size = size < to_point ? size : to_point;
		inflater.avail_out = (uInt)(size < BLOCK ? size : BLOCK);
		inflater.next_out = out ? out : skipped;
		REQUIRE(inflate(&inflater, Z_NO_FLUSH) >= Z_OK && !inflater.avail_out);
		out = out ? inflater.next_out : NULL;
	}
}

static void read_from_point(unsigned char *part, uint64_t offset)
{
	if (offset < inflater.total_out || offset / gap > inflater.total_out / gap) {
		inflateEnd(&inflater);
		REQUIRE(inflateCopy(&inflater, &points[offset / gap]) == Z_OK);
	}
	inflate_until(NULL, offset);
	inflate_until(part, offset + PART);
}

/* ZIP OFFSET PACKED_SIZE SIZE */
void zlib_parts(char **arguments)
{
	const size_t packed_size = strtoul(arguments[2], NULL, 10);
	const uint64_t size = strtoull(arguments[3], NULL, 10);
	unsigned char *packed = malloc(packed_size);
	const int fd = open(arguments[0], O_RDONLY);
	REQUIRE(packed && fd >= 0 &&
	        pread(fd, packed, packed_size, strtol(arguments[1], NULL, 10)) ==
	                (ssize_t)packed_size);
	inflater = (z_stream){ .next_in = packed, .avail_in = (uInt)packed_size };
	gap = size / PEER_POINTS + 1;
	REQUIRE(inflateInit2(&inflater, -MAX_WBITS) == Z_OK);
	measure_parts(size, read_from_point);
}
