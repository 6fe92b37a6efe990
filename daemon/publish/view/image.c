/* Images as sealed memory files. They are written, not mapped: that spares a
 * page fault for every page. */
#include "daemon/publish/view/build.h"
#include "libpack/os/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void *random_access_memory(struct arena *arena, size_t size)
{
	if (size < HUGE_PAGE)
		return arena_alloc(arena, size, 1);
	const size_t whole_pages = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	void *memory = aligned_alloc(HUGE_PAGE, whole_pages);
	if (!memory)
		out_of_memory();
	arena_defer(arena, free, memory);
	os_advise_huge_pages(memory, whole_pages);
	return memset(memory, 0, size);
}

static void close_image(void *image)
{
	os_memory_file_close(image);
}

struct os_memory_file *image_own(struct arena *owner, struct os_memory_file *image)
{
	struct os_memory_file *owned = NEW(owner, struct os_memory_file);
	*owned = *image;
	*image = (struct os_memory_file){ -1, -1 };
	arena_defer(owner, close_image, owned);
	return owned;
}

struct os_memory_file *image_create(struct arena *owner, const char *name)
{
	struct os_memory_file *image = image_own(owner, &(struct os_memory_file){ -1, -1 });
	return os_memory_file_create(image, name) ? image : NULL;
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

bool image_finish(struct os_memory_file *image, struct view_header *header, size_t size)
{
	static const char end[VIEW_UNIT];
	view_ref at;
	return image_append(image->fd, header, end, sizeof end, &at) &&
	       image_write(image->fd, header, size, 0) && os_memory_file_seal(image);
}
