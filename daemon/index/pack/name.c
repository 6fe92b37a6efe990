#include "daemon/index/pack/name.h"

#include "daemon/index/info/text.h"
#include "daemon/index/pack/version.h"
#include "libpack/common/hash.h"
#include "libpack/common/unicode.h"

enum { NAME_LIMIT = 255, SUFFIX_LENGTH = sizeof ".pack" - 1 };

static const char *folded(struct arena *arena, const char *text, size_t length)
{
	if (!ascii_only(text, length)) {
		struct buffer *key = arena_buffer(arena);
		fold_add(key, text, length);
		return buffer_text(key);
	}
	size_t at = 0;
	while (at < length && ascii_lower(text[at]) == text[at])
		at++;
	if (at == length)
		return text;
	char *key = arena_slice(arena, text, length);
	for (; at < length; at++)
		key[at] = ascii_lower(key[at]);
	return key;
}

struct name name_of(struct arena *arena, const char *text)
{
	const char *key = folded(arena, text, strlen(text));
	return (struct name){ text, key, hash_text(key) };
}

bool name_same(const struct name *a, const struct name *b)
{
	return a->hash == b->hash && strcmp(a->key, b->key) == 0;
}

static const char *character_fault(const char *text, size_t length)
{
	for (size_t at = 0, step; at < length; at += step) {
		int32_t c = (unsigned char)text[at];
		step = 1;
		if (c > ' ' && c < 0x7f)
			continue;
		step = utf8_next(text + at, length - at, &c);
		if (!step)
			return "is not valid UTF-8";
		if (is_white_space(c))
			return "has white space";
		if (c < 0xa0)
			return "has a control character";
	}
	return strpbrk(text, "/\\|<>=!,*?[#") ? "has one of the characters /\\|<>=!,*?[#" : NULL;
}

const char *name_fault(const char *text)
{
	const size_t length = strlen(text);
	if (length == 0)
		return "is empty";
	if (length > NAME_LIMIT)
		return "is longer than 255 bytes";
	const char *fault = character_fault(text, length);
	if (fault)
		return fault;
	if (text[0] == '.' || text[length - 1] == '.' || strstr(text, ".."))
		return "has an empty segment";
	return text[0] == '-' ? "starts with '-'" : NULL;
}

const char *id_fault(const char *text)
{
	if (ascii_same(text, "feature.", strlen("feature.")))
		return "starts with 'feature.', which is kept for aliases";
	if (ascii_same(text, "asset.", strlen("asset.")))
		return "starts with 'asset.', which is kept for assets";
	return name_fault(text);
}

const char *name_version(const char *text)
{
	const char *mark = strrchr(text, '_');
	return mark && mark > text && version_is_plain(mark + 1) ? mark + 1 : NULL;
}

const char *name_version_matching(const char *text, const char *declared)
{
	struct version version;
	if (!declared || !version_parse(declared, &version))
		return NULL;
	declared += ascii_lower(*declared) == 'v';
	if (strlen(text) < strlen(declared) + 2)
		return NULL;
	const char *start = text + strlen(text) - strlen(declared);
	if (!ascii_same(start, declared, strlen(declared)))
		return NULL;
	start -= ascii_lower(start[-1]) == 'v';
	return start - 1 > text && start[-1] == '_' ? start : NULL;
}

bool ends_with(const char *text, size_t length, const char *suffix)
{
	const size_t size = strlen(suffix);
	return length > size && ascii_same(text + length - size, suffix, size);
}

bool is_pack_name(const char *name, size_t length)
{
	return ends_with(name, length, ".pack");
}

bool has_suffix(const char *name, const char *suffix)
{
	return ends_with(name, strlen(name), suffix);
}

bool any_segment(const char *path, bool (*test)(const char *name, size_t length))
{
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (test(path, length))
			return true;
	}
	return false;
}

bool is_litter(const char *name, size_t length)
{
	return (length > 0 && name[0] == '.') ||
	       (length == strlen("__MACOSX") && ascii_same(name, "__MACOSX", length));
}

static char *without_suffix(struct arena *arena, const char *file_name)
{
	const size_t length = strlen(file_name);
	return arena_slice(arena, file_name,
	                   is_pack_name(file_name, length) ? length - SUFFIX_LENGTH : length);
}

const char *name_prefix(struct arena *arena, const char *outer, const char *file_name)
{
	return name_prefix_given(arena, outer, file_name, NULL);
}

const char *name_prefix_given(struct arena *arena, const char *outer, const char *file_name,
                              const char *declared)
{
	char *stem = without_suffix(arena, file_name);
	const char *version = name_version_matching(stem, declared);
	if (!version)
		version = name_version(stem);
	if (version)
		stem[version - 1 - stem] = '\0';
	if (!outer)
		return stem;
	char *prefix = NEW_ARRAY(arena, char, strlen(outer) + strlen(stem) + 2);
	stpcpy(stpcpy(stpcpy(prefix, outer), "."), stem);
	return prefix;
}

const char *file_name_version(struct arena *arena, const char *file_name)
{
	return name_version(without_suffix(arena, file_name));
}
