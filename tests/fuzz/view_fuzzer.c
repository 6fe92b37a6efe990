/* A client on damaged images. The input is a list of changes to good ones, so that the corpus holds
 * nothing of the format: two bytes that pick a 32-bit word, then its new value. */
#include "libpack/view/view.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/view_sample.h"

#include <sanitizer/asan_interface.h>
#include <unistd.h>

enum { CHANGE_SIZE = 6, WORD = 4 };

static struct arena lasting;
static struct view_sample *sample;
static struct buffer good;
static pack_view *intact;
static size_t table_size, order_size;

static void tear_down(void)
{
	pack_view_release(intact);
	buffer_free(&good);
	arena_free(&lasting);
}

static void set_up(void)
{
	sample = sample_create(&lasting);
	sample_amend(sample);
	const struct buffer *changes = sample_image(sample, &sample->changes);
	const struct buffer *table = sample_image(sample, &sample->table);
	const struct buffer *order = sample_image(sample, &sample->order);
	table_size = table->length;
	order_size = order->length;
	buffer_add(&good, table->data, table->length);
	buffer_add(&good, order->data, order->length);
	buffer_add(&good, changes->data, changes->length);
	intact = sample_view(table, order, NULL);
	REQUIRE(intact && !good.failed && atexit(tear_down) == 0);
}

/* The rest of an image's last page is mapped too, and would hide a read past the end. */
static void guard(const struct image *image, void (*mark)(const volatile void *start, size_t size))
{
	mark(image->bytes + image->size, -image->size % (size_t)sysconf(_SC_PAGESIZE));
}

static bool check_change(void *context, const char *path, const pack_entry *before,
                         const pack_entry *after)
{
	(void)context;
	REQUIRE(path && (before || after));
	return true;
}

static void tour_guarded(const pack_view *view)
{
	const struct image *images[] = { &view->files, &view->order,
		                         view->changes ? &view->changes->files : &view->files };
	struct tour tour = { .view = view, .folder = sample->folder };
	for (size_t i = 0; i < COUNT_OF(images); i++)
		guard(images[i], __asan_poison_memory_region);
	sample_tour(&tour);
	pack_view_diff(without_changes(view), view, check_change, NULL, NULL);
	pack_view_diff(intact, view, check_change, NULL, NULL);
	pack_view_diff(view, intact, check_change, NULL, NULL);
	for (size_t i = 0; i < COUNT_OF(images); i++)
		guard(images[i], __asan_unpoison_memory_region);
	buffer_free(&tour.answers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!sample)
		set_up();
	char *bytes = malloc(good.length);
	REQUIRE(bytes);
	memcpy(bytes, good.data, good.length);
	for (; size >= CHANGE_SIZE; data += CHANGE_SIZE, size -= CHANGE_SIZE)
		memcpy(bytes + zip_u16(data) % (good.length / WORD) * WORD, data + 2, WORD);
	const struct buffer table = { .data = bytes, .length = table_size };
	const struct buffer order = { .data = bytes + table_size, .length = order_size };
	const struct buffer changes = { .data = order.data + order_size,
		                        .length = good.length - table_size - order_size };
	pack_view *view = sample_view(&table, &order, NULL);
	pack_view *changed = view ? sample_view_changed(view, &changes, NULL) : NULL;
	if (view)
		tour_guarded(view);
	if (changed)
		tour_guarded(changed);
	pack_view_release(changed);
	pack_view_release(view);
	free(bytes);
	return 0;
}
