/* The table of formats, and what they share. Pure. See packs(7). */
#ifndef FORMATS_FORMATS_H
#define FORMATS_FORMATS_H

#include "daemon/index/pack/format.h"

extern const struct format format_pk3, format_wad, format_luanti;

/* A set of formats has a bit for each row of the table. */
enum { ALL_FORMATS = 0xff };

/* From 1; 0 stands for NULL, which is a .pack, and so does a number past the table. */
unsigned format_number(const struct format *format);
const struct format *format_numbered(unsigned number);
unsigned format_bit(const struct format *format);
/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
const char *formats_text(struct arena *arena, unsigned formats, const char *separator);

/* Which of `formats` a file of this name has; or NULL. */
const struct format *format_of_file(unsigned formats, const char *name);
/* Which of them a folder has, going by one of its files; or NULL. */
const struct format *format_marked_by(unsigned formats, const char *name, bool *is_modpack);
/* The place of the suffix of `name` among those of its format, from 0; -1 if it has none. */
int format_suffix_rank(const struct format *format, const char *name);

/* `text` as an id: a character that an id cannot have becomes '-', or at the start is dropped. */
const char *mod_id(struct arena *arena, const char *text);
/* What the file `name` would be called as a .pack: "My Map_2.wad" gives "My-Map_2.pack". */
const char *mod_pack_name(struct arena *arena, const char *name, bool keeps_suffix);

/* Reads a folder's own metadata into *info, whose values stay: an Info wins, key by key. */
void mod_read(struct arena *arena, const struct format *format, const struct mod_source *source,
              struct info *info);
/* For a format's `read`. Each key may be added once. `lines` may be NULL. */
void mod_add_text(struct arena *arena, struct mod_values *out, const char *key, const char *text,
                  struct origin origin);
void mod_add_list(struct arena *arena, struct mod_values *out, const char *key,
                  const text_list *items, const unsigned *lines, struct origin origin);

#endif
