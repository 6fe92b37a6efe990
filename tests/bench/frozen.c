/* From nothing to one file's bytes, as a shipped game starts. Each is the first thing that its
 * process does, so page faults and the loader's lazy binding count. */
#include "tests/bench/measure.h"

#include <libdeflate.h>
#include <libpack/pack.h>
#include <physfs.h>

static void print_start(double ns, const void *bytes, size_t size)
{
	print_figure("us", ns / 1e3);
	print_figure("digest", libdeflate_crc32(0, bytes, size));
}

/* Takes the frozen file and a path. */
void frozen_start(char **arguments)
{
	size_t size;
	const double start = now_ns();
	pack_view *view = pack_view_open(arguments[0], NULL);
	REQUIRE(view);
	void *bytes = pack_read(view, pack_lookup(view, arguments[1]), &size, NULL);
	const double took = now_ns() - start;
	REQUIRE(bytes);
	print_start(took, bytes, size);
}

/* Takes a path. */
void physfs_start(char **arguments)
{
	static char bytes[1 << 16];
	const double mounting = physfs_mount_all(), start = now_ns();
	PHYSFS_File *file = PHYSFS_openRead(arguments[0]);
	const PHYSFS_sint64 size = file ? PHYSFS_readBytes(file, bytes, sizeof bytes) : -1;
	const double took = now_ns() - start;
	REQUIRE(size >= 0);
	print_start(mounting + took, bytes, (size_t)size);
}
