#include "libpack/plugin/manifest.h"

#include <stdlib.h>
#include <string.h>

static const char type_suffix[] = ".__type__";

const char *words_next(const struct buffer *words, const char *word)
{
	if (!words->length)
		return NULL;
	const char *next = word ? word + strlen(word) + 1 : words->data;
	return next < words->data + words->length ? next : NULL;
}

/* Reads `key: a, b` as the list `key <a, b>`. */
static bool read_words(const pack_view *view, const char *id, const char *key, struct buffer *words)
{
	const char *separators = pack_meta_is_script(view, id, key) ? "" : ", \t\r\n";
	const char *text;
	for (size_t i = 0; (text = pack_meta(view, id, key, i)); i++) {
		while (*(text += strspn(text, separators))) {
			const size_t length = strcspn(text, separators);
			buffer_add(words, text, length);
			buffer_add(words, "", 1);
			text += length;
		}
	}
	return !words->failed;
}

static char *copy_value(const pack_view *view, const char *id, const char *key)
{
	const char *value = pack_meta(view, id, key, 0);
	return strdup(value ? value : "");
}

static bool is_true(const char *value)
{
	static const char *const spellings[] = { "True", "true", "TRUE", "Yes", "yes", "1" };
	for (size_t i = 0; value && i < COUNT_OF(spellings); i++)
		if (!strcmp(value, spellings[i]))
			return true;
	return false;
}

static char *key_in_block(const char *block, const char *name)
{
	struct buffer key = { 0 };
	buffer_printf(&key, "%s.%s", block, name);
	return buffer_take(&key);
}

static bool read_block(const pack_view *view, const char *id, struct plugin_block *block)
{
	char *classes_key = key_in_block(block->name, "classes");
	char *preload_key = key_in_block(block->name, "preload");
	block->path_key = key_in_block(block->name, "path");
	bool ok = classes_key && preload_key && block->path_key;
	if (ok) {
		block->path = copy_value(view, id, block->path_key);
		ok = block->path && read_words(view, id, classes_key, &block->classes);
		block->preload =
			!block->classes.length || is_true(pack_meta(view, id, preload_key, 0));
	}
	free(classes_key);
	free(preload_key);
	return ok;
}

/* The length of NAME if `key` is that which marks a `plugin NAME` block; else 0. */
static size_t plugin_name_length(const pack_view *view, const char *id, const char *key)
{
	const size_t length = strlen(key), suffix_length = sizeof type_suffix - 1;
	if (length <= suffix_length || strcmp(key + length - suffix_length, type_suffix) != 0)
		return 0;
	const char *type = pack_meta(view, id, key, 0);
	return type && !strcmp(type, "plugin") ? length - suffix_length : 0;
}

static bool read_blocks(const pack_view *view, const char *id, struct manifest *manifest)
{
	size_t count = 0;
	const char *key;
	for (size_t i = 0; (key = pack_meta_key(view, id, i)); i++)
		count += plugin_name_length(view, id, key) > 0;
	if (!count)
		return true;
	manifest->blocks = calloc(count, sizeof *manifest->blocks);
	if (!manifest->blocks)
		return false;
	for (size_t i = 0; manifest->block_count < count && (key = pack_meta_key(view, id, i));
	     i++) {
		const size_t length = plugin_name_length(view, id, key);
		if (!length)
			continue;
		struct plugin_block *block = &manifest->blocks[manifest->block_count++];
		block->name = strndup(key, length);
		if (!block->name || !read_block(view, id, block))
			return false;
	}
	return manifest->block_count == count;
}

struct manifest *manifest_read(const pack_view *view, const char *id)
{
	struct manifest *manifest = calloc(1, sizeof *manifest);
	if (!manifest)
		return NULL;
	manifest->id = strdup(id);
	manifest->version = copy_value(view, id, "version");
	manifest->revision = pack_revision(view, id);
	if (manifest->id && manifest->version && read_blocks(view, id, manifest) &&
	    read_words(view, id, "onLoad", &manifest->on_load) &&
	    read_words(view, id, "onUnload", &manifest->on_unload))
		return manifest;
	manifest_free(manifest);
	return NULL;
}

static bool words_same(const struct buffer *a, const struct buffer *b)
{
	return a->length == b->length && (!a->length || !memcmp(a->data, b->data, a->length));
}

static bool block_same(const struct plugin_block *a, const struct plugin_block *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->path, b->path) && a->preload == b->preload &&
	       words_same(&a->classes, &b->classes);
}

bool manifest_same(const struct manifest *a, const struct manifest *b)
{
	bool same = a->block_count == b->block_count && !strcmp(a->version, b->version) &&
	            words_same(&a->on_load, &b->on_load) &&
	            words_same(&a->on_unload, &b->on_unload);
	for (size_t i = 0; same && i < a->block_count; i++)
		same = block_same(&a->blocks[i], &b->blocks[i]);
	return same;
}

void manifest_free(struct manifest *manifest)
{
	if (!manifest)
		return;
	for (size_t i = 0; i < manifest->block_count; i++) {
		struct plugin_block *block = &manifest->blocks[i];
		free(block->name);
		free(block->path_key);
		free(block->path);
		buffer_free(&block->classes);
	}
	buffer_free(&manifest->on_load);
	buffer_free(&manifest->on_unload);
	free(manifest->blocks);
	free(manifest->version);
	free(manifest->id);
	free(manifest);
}
