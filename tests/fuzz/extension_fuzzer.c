/* Streams of objects. Whatever is read must be written back as the same bytes, and leak nothing. */
#include "libpack/extension.h"
#include "libpack/extension/record.h"
#include "tests/fuzz/fuzz.h"

enum { SMALLEST_RECORD = 16, SIZE_AT = 8 };

struct blob {
	void *bytes;
	size_t size;
};

static void destruct(void *context, void *object, void *data)
{
	(void)context, (void)object;
	free(((struct blob *)data)->bytes);
}

/* Refuses a blob that starts with "!". */
static bool read_blob(void *context, void *data, const void *bytes, size_t size)
{
	(void)context;
	struct blob *blob = data;
	blob->bytes = malloc(size);
	if (!blob->bytes)
		return false;
	blob->size = size;
	return *(char *)memcpy(blob->bytes, bytes, size) != '!';
}

static bool write_blob(void *context, const void *data, void *bytes, size_t size)
{
	(void)context;
	memcpy(bytes, ((const struct blob *)data)->bytes, size);
	return true;
}

static size_t measure_blob(void *context, const void *data)
{
	(void)context;
	return ((const struct blob *)data)->size;
}

static pack_type *create_type(void)
{
	static const char *const ids[] = { "thing", "b", "a" };
	const pack_extension_stream stream = { sizeof stream, read_blob, write_blob, measure_blob };
	pack_extension blob = { .size = sizeof blob,
		                .id = ids[0],
		                .data_size = sizeof(struct blob),
		                .destruct = destruct };
	pack_type *type = pack_type_create(&blob, NULL);
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		blob.id = ids[i];
		REQUIRE(type && (i == 0 || pack_type_extend(type, &blob, NULL)));
		REQUIRE(pack_type_stream(type, blob.id, &stream, NULL));
	}
	return type;
}

static void read_records(pack_type *type, const uint8_t *bytes, size_t size)
{
	size_t used, written;
	for (void *object; (object = pack_object_read(type, bytes, size, &used, NULL));
	     bytes += used, size -= used) {
		void *record = pack_object_write(object, &written, NULL);
		REQUIRE(record && used <= size && written == used &&
		        memcmp(record, bytes, used) == 0);
		free(record);
		pack_object_free(object);
	}
	REQUIRE(pack_type_count(type) == 0);
}

/* With the right size and checksum, mutations get as far as the sections. */
static void read_mended(pack_type *type, const uint8_t *bytes, size_t size)
{
	uint8_t *record = malloc(size);
	REQUIRE(record);
	memcpy(record, bytes, size);
	for (int i = 0; i < 4; i++)
		record[SIZE_AT + i] = (uint8_t)(size >> 8 * i);
	record_seal(record, size);
	read_records(type, record, size);
	free(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	pack_type *type = create_type();
	read_records(type, data, size);
	if (size >= SMALLEST_RECORD)
		read_mended(type, data, size);
	pack_type_destroy(type);
	return 0;
}
