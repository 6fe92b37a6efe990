#include "libpack/view/path.h"

#include "libpack/common/unicode.h"

#include <string.h>

static const char *skip_separators(const char *at)
{
	while (is_separator(*at) || (*at == '.' && (is_separator(at[1]) || !at[1])))
		at++;
	return at;
}

struct split_path path_split(const char *path)
{
	const size_t length = strlen("packs");
	const char *top = skip_separators(path);
	if (!is_separator(*path) || !ascii_same(top, "packs", length) ||
	    (top[length] && !is_separator(top[length])))
		return (struct split_path){ .scope = SCOPE_MERGED, .rest = path };
	const char *name = skip_separators(top + length);
	const size_t name_length = strcspn(name, "/\\");
	return (struct split_path){ name_length ? SCOPE_NAMED : SCOPE_PACKS, name, name_length,
		                    name + name_length };
}

void key_start(struct path_key *key)
{
	key->text = key->short_text;
	key->text[0] = '\0';
	key->length = 0;
	key->failed = false;
	key->heap = (struct buffer){ 0 };
}

void key_add(struct path_key *key, const char *text, size_t length)
{
	const bool on_stack = key->text == key->short_text;
	if (key->failed)
		return;
	if (on_stack && length < sizeof key->short_text - key->length && ascii_only(text, length)) {
		char *end = key->short_text + key->length;
		for (size_t i = 0; i < length; i++)
			end[i] = ascii_lower(text[i]);
		key_truncate(key, key->length + length);
		return;
	}
	if (on_stack)
		buffer_add(&key->heap, key->text, key->length);
	key->heap.length = key->heap.failed ? 0 : key->length;
	fold_add(&key->heap, text, length);
	key->failed = key->heap.failed;
	key->text = key->failed ? key->short_text : key->heap.data;
	key_truncate(key, key->failed ? 0 : key->heap.length);
}

void key_truncate(struct path_key *key, size_t length)
{
	key->length = key->failed ? 0 : length;
	key->text[key->length] = '\0';
}

void key_end_folder(struct path_key *key)
{
	if (key->length)
		key_add(key, "/", 1);
}

bool key_walk(struct path_key *key, const char *path, size_t length)
{
	for (size_t at = 0, end; at < length; at = end + 1) {
		end = at;
		while (end < length && !is_separator(path[end]))
			end++;
		const size_t size = end - at;
		if (size == 2 && path[at] == '.' && path[at + 1] == '.') {
			if (!key->length)
				return false;
			const char *slash = memrchr(key->text, '/', key->length);
			key_truncate(key, slash ? (size_t)(slash - key->text) : 0);
		} else if (size > 1 || (size == 1 && path[at] != '.')) {
			key_end_folder(key);
			key_add(key, path + at, size);
		}
	}
	return !key->failed;
}

void key_free(struct path_key *key)
{
	if (key->heap.data)
		buffer_free(&key->heap);
}
