/* The merged tree as an unmodified program gets it: from a folder, or through PhysicsFS. */
#include "libpack/physfs.h"
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

static struct lines paths;
static size_t sampled;
static uint32_t digest;
static bool digests;
static char bytes[1 << 16];

static void read_files(void)
{
	for (size_t i = 0; i < paths.count; i++) {
		struct stat status;
		const int fd = open(paths.at[i], O_RDONLY);
		REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
		const ssize_t size = read(fd, bytes, sizeof bytes);
		REQUIRE(size == status.st_size && read(fd, bytes + size, 1) == 0 && close(fd) == 0);
		if (digests)
			digest = libdeflate_crc32(digest, bytes, (size_t)size);
	}
}

void folder_files(char **arguments)
{
	paths = read_lines("paths.txt");
	REQUIRE(arguments[0] && chdir(arguments[0]) == 0);
	const double start = now_ns();
	read_files();
	print_figure("first_ms", (now_ns() - start) / 1e6);
	print_figure("again_ms", best_ns(read_files) / 1e6);
	digests = true;
	read_files();
	print_figure("digest", digest);
}

static void open_sample(void)
{
	for (size_t i = 0; i < sampled; i++) {
		PHYSFS_File *file = PHYSFS_openRead(paths.at[i]);
		REQUIRE(file);
		if (digests) {
			const PHYSFS_sint64 size = PHYSFS_readBytes(file, bytes, sizeof bytes);
			REQUIRE(size == PHYSFS_fileLength(file));
			digest = libdeflate_crc32(digest, bytes, (size_t)size);
		}
		REQUIRE(PHYSFS_close(file));
	}
}

/* The arguments are "adapter" or "mounted", then "checks-links" for PhysicsFS's default. */
void physfs_open(char **arguments)
{
	REQUIRE(arguments[0]);
	if (strcmp(arguments[0], "adapter") == 0) {
		REQUIRE(PHYSFS_init(NULL));
		char *name = pack_physfs_mount(pack_connect(NULL, NULL), NULL, NULL);
		REQUIRE(name);
		free(name);
	} else {
		physfs_mount_all();
	}
	PHYSFS_permitSymbolicLinks(!arguments[1]);
	paths = read_lines("paths.txt");
	sampled = paths.count < SAMPLED_PATHS ? paths.count : SAMPLED_PATHS;
	print_figure("open_us", best_ns(open_sample) / 1e3 / (double)sampled);
	digests = true;
	print_figure("read_us", best_ns(open_sample) / 1e3 / (double)sampled);
	print_figure("digest", digest);
}
