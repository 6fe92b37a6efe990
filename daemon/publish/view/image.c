/* Images as sealed memory files, which only Linux has. They are written, not mapped: that spares a
 * page fault for every page. */
#include "daemon/publish/view/build.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void *scattered_memory(struct arena *arena, size_t size)
{
	if (size < HUGE_PAGE)
		return arena_alloc(arena, size, 1);
	const size_t whole_pages = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	void *memory = aligned_alloc(HUGE_PAGE, whole_pages);
	if (!memory)
		out_of_memory();
	arena_defer(arena, free, memory);
	madvise(memory, whole_pages, MADV_HUGEPAGE); /* only advice */
	return memset(memory, 0, size);
}

int image_create(const char *name)
{
	return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool image_write(int fd, const void *bytes, size_t size, uint64_t offset)
{
	if (offset + size >= VIEW_SIZE_LIMIT) {
		errno = EFBIG;
		return false;
	}
	for (size_t done = 0; done < size;) {
		const ssize_t put =
			pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool image_append(int fd, struct view_header *header, const void *bytes, size_t size, view_ref *at)
{
	const uint64_t offset = header->size;
	header->size += image_round_up(size);
	*at = (view_ref)(offset / VIEW_UNIT);
	return image_write(fd, bytes, size, offset);
}

bool image_finish(int fd, struct view_header *header, size_t size)
{
	static const char end[VIEW_UNIT];
	view_ref at;
	return image_append(fd, header, end, sizeof end, &at) && image_write(fd, header, size, 0) &&
	       fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) ==
	               0;
}
