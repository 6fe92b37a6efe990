/* A pack's file as an SDL_RWops of SDL 2. See pack_sdl(3).
 *
 *	SDL_LoadBMP_RW(pack_sdl_open(view, pack_lookup(view, "gfx/title.bmp"), NULL), 1);
 *
 * All of it is in this header, so that libpack does not depend on SDL. Only pack_sdl_open() is for
 * programs to call.
 */
#ifndef LIBPACK_SDL_H
#define LIBPACK_SDL_H

#include "pack.h"

#if __has_include(<SDL.h>)
#include <SDL.h>
#else
#include <SDL2/SDL.h>
#endif

typedef struct {
	SDL_RWops ops; /* first, so that one pointer is both */
	pack_stream *stream;
	Sint64 size;
} pack_sdl_file;

static inline Sint64 SDLCALL pack_sdl_size(SDL_RWops *ops)
{
	return ((pack_sdl_file *)ops)->size;
}

static inline Sint64 SDLCALL pack_sdl_seek(SDL_RWops *ops, Sint64 offset, int whence)
{
	pack_sdl_file *file = (pack_sdl_file *)ops;
	const Sint64 from = whence == RW_SEEK_SET   ? 0
	                    : whence == RW_SEEK_CUR ? (Sint64)pack_stream_tell(file->stream)
	                    : whence == RW_SEEK_END ? file->size
	                                            : -1;
	if (from < 0)
		return SDL_SetError("unknown value for 'whence'");
	if (offset < -from)
		return SDL_SetError("cannot seek before the start of a file");
	const Sint64 position = offset > file->size - from ? file->size : from + offset;
	pack_error error;
	return pack_stream_seek(file->stream, (uint64_t)position, &error)
	               ? position
	               : SDL_SetError("%s", error.message);
}

static inline size_t SDLCALL pack_sdl_read(SDL_RWops *ops, void *buffer, size_t size, size_t count)
{
	if (!size)
		return 0;
	pack_error error;
	const int64_t got =
		pack_stream_read(((pack_sdl_file *)ops)->stream, buffer,
	                         count > SIZE_MAX / size ? SIZE_MAX : size * count, &error);
	if (got >= 0)
		return (size_t)got / size;
	SDL_SetError("%s", error.message);
	return 0;
}

static inline size_t SDLCALL pack_sdl_write(SDL_RWops *ops, const void *buffer, size_t size,
                                            size_t count)
{
	(void)ops, (void)buffer, (void)size, (void)count;
	SDL_SetError("a pack's file is read-only");
	return 0;
}

static inline int SDLCALL pack_sdl_close(SDL_RWops *ops)
{
	pack_stream_close(((pack_sdl_file *)ops)->stream);
	SDL_free(ops);
	return 0;
}

/* A seekable reader, to be closed with SDL_RWclose(). It may outlive its view. On failure it is
 * NULL, and the reason is both in `error` and in SDL_GetError(). */
static inline SDL_RWops *pack_sdl_open(const pack_view *view, const pack_entry *entry,
                                       pack_error *error)
{
	pack_error cause = { PACK_ERROR_MEMORY, "out of memory" };
	pack_sdl_file *file = (pack_sdl_file *)SDL_calloc(1, sizeof *file);
	if (file)
		file->stream = pack_stream_open(view, entry, &cause);
	if (!file || !file->stream) {
		SDL_free(file);
		SDL_SetError("%s", cause.message);
		if (error)
			*error = cause;
		return NULL;
	}
	file->size = (Sint64)pack_entry_size(view, entry);
	file->ops.size = pack_sdl_size;
	file->ops.seek = pack_sdl_seek;
	file->ops.read = pack_sdl_read;
	file->ops.write = pack_sdl_write;
	file->ops.close = pack_sdl_close;
	file->ops.type = SDL_RWOPS_UNKNOWN;
	return &file->ops;
}

#endif
