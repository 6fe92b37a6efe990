/* A client on damaged images. The input is a list of changes to good ones, so that the corpus holds
 * nothing of the format: two bytes that pick a 32-bit word, then its new value. */
#include "libpack/view/view.h"
#include "tests/unit/view_sample.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHANGE_SIZE = 6, WORD = 4 };

static struct arena lasting;
static struct view_sample *sample;
static struct buffer good;
static size_t table_size;

static void tear_down(void)
{
	buffer_free(&good);
	arena_free(&lasting);
}

static void set_up(void)
{
	sample = sample_create(&lasting);
	const struct buffer *table = sample_image(sample, &sample->table);
	const struct buffer *order = sample_image(sample, &sample->order);
	table_size = table->length;
	buffer_add(&good, table->data, table->length);
	buffer_add(&good, order->data, order->length);
	if (good.failed || atexit(tear_down) != 0)
		abort();
}

/* The rest of an image's last page is mapped too, and would hide a read past the end. */
static void guard(const struct image *image, void (*mark)(const volatile void *start, size_t size))
{
	mark(image->bytes + image->size, -image->size % (size_t)sysconf(_SC_PAGESIZE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!sample)
		set_up();
	char *bytes = malloc(good.length);
	if (!bytes)
		abort();
	memcpy(bytes, good.data, good.length);
	for (; size >= CHANGE_SIZE; data += CHANGE_SIZE, size -= CHANGE_SIZE)
		memcpy(bytes + zip_u16(data) % (good.length / WORD) * WORD, data + 2, WORD);
	const struct buffer table = { .data = bytes, .length = table_size };
	const struct buffer order = { .data = bytes + table_size,
		                      .length = good.length - table_size };
	pack_view *view = sample_view(&table, &order, NULL);
	if (view) {
		struct tour tour = { .view = view, .folder = sample->folder };
		guard(&view->files, __asan_poison_memory_region);
		guard(&view->order, __asan_poison_memory_region);
		sample_tour(&tour);
		guard(&view->files, __asan_unpoison_memory_region);
		guard(&view->order, __asan_unpoison_memory_region);
		buffer_free(&tour.answers);
	}
	pack_view_release(view);
	free(bytes);
	return 0;
}
