/* A game on any frozen file, used in place and converted. The header's size and CRC are put right
 * first, or hardly an input would get past them. */
#include "libpack/view/view.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/view_sample.h"

#include <libdeflate.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>

enum { CRC_AT = 14, SIZE_AT = FROZEN_HEADER_AT + 8 };

static void put_number(unsigned char *at, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		at[i] = (unsigned char)(value >> 8 * i);
}

static void tour_file(const char *path, bool convert)
{
	pack_view *view = frozen_open(path, convert, NULL);
	if (!view)
		return;
	/* The rest of the last page is mapped too, and would hide a read past the tables. */
	const char *end = view->files.bytes + view->files.size;
	const size_t rest = -(uintptr_t)end % (size_t)sysconf(_SC_PAGESIZE);
	struct tour tour = { .view = view, .folder = "" };
	__asan_poison_memory_region(end, rest);
	sample_tour(&tour);
	__asan_unpoison_memory_region(end, rest);
	buffer_free(&tour.answers);
	pack_view_release(view);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *folder = getenv("TMPDIR");
	struct buffer path = { 0 }, file = { 0 };
	buffer_printf(&path, "%s/frozen-XXXXXX", folder ? folder : "/tmp");
	buffer_add(&file, data, size);
	unsigned char *bytes = (unsigned char *)file.data;
	REQUIRE(!path.failed && !file.failed);
	if (size >= FROZEN_HEADER_AT + FROZEN_HEADER_SIZE) {
		put_number(bytes + SIZE_AT, size, sizeof(uint64_t));
		put_number(bytes + CRC_AT,
		           libdeflate_crc32(0, bytes + FROZEN_HEADER_AT, FROZEN_HEADER_SIZE),
		           sizeof(uint32_t));
	}
	const int fd = mkstemp(path.data);
	REQUIRE(fd >= 0 && write_all(fd, bytes, size) && close(fd) == 0);
	tour_file(path.data, false);
	tour_file(path.data, true);
	unlink(path.data);
	buffer_free(&path);
	buffer_free(&file);
	return 0;
}
