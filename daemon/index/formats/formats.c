#include "daemon/index/formats/formats.h"

#include "daemon/index/pack/name.h"
#include "libpack/common/unicode.h"

#include <assert.h>
#include <string.h>

/* The index cache has their numbers, so a new one goes last. */
static const struct format *const table[] = { &format_pk3, &format_wad, &format_luanti };

static_assert(1 << COUNT_OF(table) <= ALL_FORMATS + 1, "a set of formats fits in a byte");

unsigned format_number(const struct format *format)
{
	unsigned number = COUNT_OF(table);
	while (number && table[number - 1] != format)
		number--;
	return number;
}

const struct format *format_numbered(unsigned number)
{
	return number && number <= COUNT_OF(table) ? table[number - 1] : NULL;
}

unsigned format_bit(const struct format *format)
{
	return 1U << format_number(format) >> 1;
}

const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (ascii_same(name, table[i]->name, strlen(name) + 1))
			return table[i];
	return NULL;
}

const char *formats_text(struct arena *arena, unsigned formats, const char *separator)
{
	text_list names = { 0 };
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (formats >> i & 1)
			LIST_ADD(arena, &names, table[i]->name);
	return texts_join(arena, &names, separator, SIZE_MAX);
}

int format_suffix_rank(const struct format *format, const char *name)
{
	const char *dot = format->suffixes ? strrchr(name, '.') : NULL;
	for (int rank = 0; dot && dot > name && format->suffixes[rank]; rank++)
		if (ascii_same(dot, format->suffixes[rank], strlen(dot) + 1))
			return rank;
	return -1;
}

const struct format *format_of_file(unsigned formats, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (formats >> i & 1 && format_suffix_rank(table[i], name) >= 0)
			return table[i];
	return NULL;
}

static bool is_among(const char *const *names, const char *name)
{
	while (names && *names && strcmp(*names, name) != 0)
		names++;
	return names && *names;
}

const struct format *format_marked_by(unsigned formats, const char *name, bool *is_modpack)
{
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		*is_modpack = formats >> i & 1 && is_among(table[i]->modpack_files, name);
		if (*is_modpack || (formats >> i & 1 && is_among(table[i]->mod_files, name)))
			return table[i];
	}
	return NULL;
}

/* ---- Ids ---- */

static bool can_be_in_name(const char *character, size_t size)
{
	char sample[8] = "a";
	memcpy(sample + 1, character, size);
	sample[size + 1] = 'a';
	return !name_fault(sample);
}

const char *mod_id(struct arena *arena, const char *text)
{
	const size_t length = strlen(text);
	char *id = NEW_ARRAY(arena, char, length + 2), *end = id;
	for (size_t at = 0, size; at < length; at += size ? size : 1) {
		size = utf8_next(text + at, length - at, NULL);
		const bool ends_empty_segment =
			text[at] == '.' && (end == id || end[-1] == '.' || at + 1 == length);
		if (size && text[at] != '-' && !ends_empty_segment &&
		    can_be_in_name(text + at, size))
			end = (char *)memcpy(end, text + at, size) + size;
		else if (end > id)
			*end++ = '-';
	}
	if (end == id)
		*id = '_';
	/* What is left is a first segment that is kept for other names. */
	if (!name_fault(id) && id_fault(id))
		*strchr(id, '.') = '-';
	return id;
}

const char *mod_pack_name(struct arena *arena, const char *name, bool keeps_suffix)
{
	const char *suffix = strrchr(name, '.');
	const char *stem = arena_slice(arena, name, (size_t)(suffix - name));
	const char *version = name_version(stem);
	if (keeps_suffix && version)
		stem = arena_printf(arena, "%.*s%s_%s", (int)(version - 1 - stem), stem, suffix,
		                    version);
	else if (keeps_suffix)
		stem = name;
	return arena_printf(arena, "%s.pack", mod_id(arena, stem));
}

/* ---- Metadata ---- */

void mod_add_text(struct arena *arena, struct mod_values *out, const char *key, const char *text,
                  struct origin origin)
{
	LIST_ADD(arena, &out->values,
	         (struct info_value){ .key = key,
	                              .items = arena_copy(arena, &text, 1, sizeof text),
	                              .count = 1,
	                              .origin = origin });
}

void mod_add_list(struct arena *arena, struct mod_values *out, const char *key,
                  const text_list *items, const unsigned *lines, struct origin origin)
{
	if (items->count)
		LIST_ADD(arena, &out->values,
		         (struct info_value){ key, items->at, lines, (uint32_t)items->count,
		                              INFO_LIST, origin });
}

void mod_read(struct arena *arena, const struct format *format, const struct mod_source *source,
              struct info *info)
{
	struct mod_values own = { .problems = info->problems }, merged = { 0 };
	format->read(arena, source, &own);
	for (size_t i = 0; i < info->count; i++)
		LIST_ADD(arena, &merged.values, info->values[i]);
	LIST_EACH (value, &own.values)
		if (!info_find(info, value->key))
			LIST_ADD(arena, &merged.values, *value);
	info_set_values(info, merged.values.at, merged.values.count);
	info->problems = own.problems;
}
