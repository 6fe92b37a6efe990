/* Host types that plugins add data to. See pack_extension(3).
 *
 * It needs no client. A type and its objects are for one thread at a time.
 */
#ifndef LIBPACK_EXTENSION_H
#define LIBPACK_EXTENSION_H

#include "pack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pack_type pack_type;

/* One struct within an object. Zero it, set `size`, then the fields you need. It is copied.
 * Callbacks get `data`, which is that struct, and `object`, which is the host's. */
typedef struct {
	size_t size;      /* sizeof(pack_extension) */
	const char *id;   /* 1 to 255 bytes, such as "org.example.armour"; names it in streams */
	size_t data_size; /* of the struct */
	size_t alignment; /* a power of two up to 4096; 0 suits every standard type */
	void *context;
	/* Gets zeroed data. If it fails it cleans up itself: its destructor is not run. */
	bool (*construct)(void *context, void *object, void *data);
	void (*destruct)(void *context, void *object, void *data);
	/* Fills constructed data. Without it, bytes are copied, unless there is a destructor. */
	bool (*copy)(void *context, void *data, const void *original);
} pack_extension;

/* How a struct is saved. The callbacks get the context of its pack_extension. */
typedef struct {
	size_t size; /* sizeof(pack_extension_stream) */
	/* Fills constructed data from its section. Not called if the stream has none. */
	bool (*read)(void *context, void *data, const void *bytes, size_t size);
	bool (*write)(void *context, const void *data, void *bytes, size_t size);
	/* The size that write() will be given; 0 writes no section. */
	size_t (*measure)(void *context, const void *data);
} pack_extension_stream;

/* ---- Types ---- */

/* `base` is the host's own struct, at offset 0. Its id names the type. */
pack_type *pack_type_create(const pack_extension *base, pack_error *error);
/* Takes effect when the type's last object is freed. Accepts NULL. */
void pack_type_destroy(pack_type *type);
const char *pack_type_id(const pack_type *type);
/* How many of its objects exist. */
size_t pack_type_count(const pack_type *type);

/* Adds a struct and returns its offset, which never changes; 0 on failure. Both this and
 * pack_type_stream() are refused while objects of the type exist. */
size_t pack_type_extend(pack_type *type, const pack_extension *extension, pack_error *error);
/* Makes the struct `id`, which may be the base, part of the stream. */
bool pack_type_stream(pack_type *type, const char *id, const pack_extension_stream *stream,
                      pack_error *error);
/* The offset of the extension `id`; 0 if there is none. */
size_t pack_type_offset(const pack_type *type, const char *id);
/* New objects go without the extension; those that have it keep it. `done`, which may be NULL, is
 * called when none is left and its callbacks will not be used again, which may be at once. */
bool pack_type_retract(pack_type *type, const char *id, void (*done)(void *context), void *context,
                       pack_error *error);

/* ---- Objects: a failed callback unwinds what was constructed, and gives NULL ---- */

/* Runs the constructors in the order registered. */
void *pack_object_new(pack_type *type, pack_error *error);
void *pack_object_copy(const void *object, pack_error *error);
/* Runs the destructors in reverse. Accepts NULL. */
void pack_object_free(void *object);

/* The object as one record of a stream. Free it with pack_free(). */
void *pack_object_write(const void *object, size_t *size, pack_error *error);
/* An object from the record at the start of `bytes`; *used, if not NULL, gets the record's size.
 * Sections that nothing reads stay with the object, and are written back. */
void *pack_object_read(pack_type *type, const void *bytes, size_t size, size_t *used,
                       pack_error *error);

#ifdef __cplusplus
}
#endif

#endif
