/* Opening the ZIP that has a pack's files, which may be inside other ZIPs. */
#include "libpack/view/read.h"

#include <stdlib.h>

enum { NESTED_POINTS = 256 };

void close_zip(struct open_zip *zip)
{
	while (zip->stream_count)
		zip_stream_close(zip->streams[--zip->stream_count]);
	close_quietly(zip->fd);
	close_quietly(zip->copy);
	inflated_release(zip->memory);
}

/* Lets go of all that led to the bytes that are now in `memory`, or else in `copy`. */
static void use_inflated(struct open_zip *zip, const struct entry_key *key, struct inflated *memory,
                         int copy)
{
	close_zip(zip);
	*zip = (struct open_zip){ .fd = -1, .copy = copy, .memory = memory };
	zip->source = (struct zip_source){ .fd = copy,
		                           .memory = memory ? memory->bytes : NULL,
		                           .size = entry_key_last(key)->size };
}

static bool open_outermost(const pack_view *view, const struct view_pack *part,
                           struct open_zip *zip, pack_error *error)
{
	zip->fd = pack_file_open(part_text(view, part, part->disk_path), 0, error);
	zip->source = (struct zip_source){ .fd = zip->fd, .size = part->archive.size };
	return zip->fd >= 0;
}

/* Whether the last step of `nested` is inflated already. If so, `zip` is now that. */
static bool find_inflated(struct inflated_cache *cache, const struct nested_zip *nested,
                          struct open_zip *zip)
{
	const struct zip_entry *step = entry_key_last(&nested->key);
	if (step->method != ZIP_DEFLATED)
		return false;
	const bool is_small = step->size <= NESTED_IN_MEMORY;
	struct inflated *memory = is_small ? inflated_find(cache, &nested->key) : NULL;
	const int copy = is_small ? -1 : nested_copy_open(nested);
	if (memory || copy >= 0)
		use_inflated(zip, &nested->key, memory, copy);
	return memory || copy >= 0;
}

static bool inflate_to_memory(struct inflated_cache *cache, const struct entry_key *key,
                              struct open_zip *zip, pack_error *error)
{
	unsigned char *bytes = zip_read(&zip->source, entry_key_last(key), error);
	if (!identity_check(zip->fd, &key->file, error) || !bytes) {
		free(bytes);
		return false;
	}
	struct inflated *memory = inflated_add_bytes(cache, key, bytes);
	if (memory)
		use_inflated(zip, key, memory, -1);
	return memory || error_memory(error);
}

static bool open_streamed(struct inflated_cache *cache, const struct entry_key *key,
                          struct open_zip *zip, pack_error *error)
{
	struct zip_restarts *restarts = inflated_restarts(cache, key, NESTED_POINTS);
	if (!restarts)
		return error_memory(error);
	struct zip_stream *stream =
		zip_stream_open_with(&zip->source, entry_key_last(key), restarts, error);
	zip_restarts_release(restarts);
	if (!stream)
		return false;
	zip->streams[zip->stream_count++] = stream;
	zip->source = zip_stream_as_source(stream);
	return true;
}

static bool inflate_large(struct inflated_cache *cache, const struct nested_zip *nested,
                          struct open_zip *zip, pack_error *error)
{
	/* It has restarts only if an earlier try at a copy came to nothing. */
	struct inflated *tried = inflated_find(cache, &nested->key);
	int copy = -1;
	const bool ok = tried || nested_copy_make(nested, zip->fd, &zip->source, &copy, error);
	inflated_release(tried);
	if (copy >= 0)
		use_inflated(zip, &nested->key, NULL, copy);
	return ok && (copy >= 0 || open_streamed(cache, &nested->key, zip, error));
}

static bool step_inside(struct inflated_cache *cache, const struct nested_zip *nested,
                        struct open_zip *zip, pack_error *error)
{
	const struct zip_entry *step = entry_key_last(&nested->key);
	const struct zip_source outer = zip->source;
	if (step->method != ZIP_DEFLATED)
		return zip_entry_data(&outer, step, &zip->source, error);
	if (step->size > ZIP_NESTED_LIMIT)
		return zip_fail_size(step, error);
	inflated_begin_work(cache);
	const bool ok =
		find_inflated(cache, nested, zip) ||
		(step->size <= NESTED_IN_MEMORY ? inflate_to_memory(cache, &nested->key, zip, error)
	                                        : inflate_large(cache, nested, zip, error));
	inflated_end_work(cache);
	return ok;
}

bool part_entry_key(const pack_view *view, const struct view_pack *part, struct entry_key *key,
                    pack_error *error)
{
	key->file = part->archive;
	for (key->step_count = 0; key->step_count < part->steps.count; key->step_count++) {
		const struct zip_entry *step =
			PART_ITEM(view, part, part->steps, key->step_count, struct zip_entry);
		if (!step || key->step_count == NESTING_LIMIT)
			return error_set(error, PACK_ERROR_DAMAGED, "the view is damaged");
		key->steps[key->step_count] = *step;
	}
	return true;
}

/* A copy outlasts processes, so without this a change that packd missed would never show. */
static bool check_outermost(const struct nested_zip *nested, pack_error *error)
{
	const int fd = pack_file_open(nested->path, 0, error);
	const bool ok = fd >= 0 && identity_check(fd, &nested->key.file, error);
	close_quietly(fd);
	return ok;
}

/* Starts from the innermost ZIP on the way that is inflated already. */
static bool open_nested(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
                        pack_error *error)
{
	struct inflated_cache *cache = view->table->inflated;
	struct nested_zip nested = { .cache_folder = inflated_cache_folder(cache),
		                     .path = part_text(view, part, part->disk_path) };
	if (!part_entry_key(view, part, &nested.key, error))
		return false;
	while (nested.key.step_count && !find_inflated(cache, &nested, zip))
		nested.key.step_count--;
	if (!nested.key.step_count && !open_outermost(view, part, zip, error))
		return false;
	if (zip->copy >= 0 && !check_outermost(&nested, error))
		return false;
	while (nested.key.step_count++ < part->steps.count) {
		if (!step_inside(cache, &nested, zip, error)) {
			identity_check(zip->fd, &part->archive, error);
			return false;
		}
	}
	return true;
}

bool open_zip(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
              pack_error *error)
{
	*zip = CLOSED_ZIP;
	/* Only the CRC vouches for its bytes: replacing the file changes the old one's identity. */
	if (view->frozen) {
		zip->source = view->frozen->source;
		return true;
	}
	return part->steps.count ? open_nested(view, part, zip, error)
	                         : open_outermost(view, part, zip, error);
}
