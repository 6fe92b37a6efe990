/* PhysicsFS on a "zips" workload. */
#include "tests/bench/measure.h"

#include <physfs.h>
#include <stdio.h>

static struct lines ids;

double physfs_mount_all(void)
{
	ids = read_lines("ids.txt");
	REQUIRE(PHYSFS_init(NULL));
	/* Its fastest setting: otherwise a lookup checks each part of the path in each pack. */
	PHYSFS_permitSymbolicLinks(1);
	const double start = now_ns();
	for (size_t i = 0; i < ids.count; i++) {
		char path[256];
		snprintf(path, sizeof path, "packs/%s.pack", ids.at[i]);
		/* Prepending puts a later pack ahead of the earlier ones. */
		REQUIRE(PHYSFS_mount(path, NULL, 0));
	}
	return now_ns() - start;
}

void physfs_mount(char **arguments)
{
	(void)arguments;
	print_figure("ms", physfs_mount_all() / 1e6);
}

static const void *lookup(const char *path)
{
	return PHYSFS_getRealDir(path);
}

static unsigned long pack_number(const void *mounted)
{
	return number_in_id(mounted);
}

static const void *read_whole(const char *path, size_t *size)
{
	static char bytes[1 << 16];
	PHYSFS_File *file = PHYSFS_openRead(path);
	const PHYSFS_sint64 length = file ? PHYSFS_fileLength(file) : -1;
	REQUIRE(length >= 0 && (size_t)length <= sizeof bytes);
	*size = (size_t)length;
	REQUIRE(PHYSFS_readBytes(file, bytes, *size) == length && PHYSFS_close(file));
	return bytes;
}

void physfs_files(char **arguments)
{
	(void)arguments;
	physfs_mount_all();
	/* All paths would take minutes. Fewer can only flatter it, since they stay in the cache. */
	measure_files(&(struct file_source){ lookup, pack_number, read_whole, SAMPLED_PATHS });
}
