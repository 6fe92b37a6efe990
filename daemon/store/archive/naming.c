#include "daemon/store/archive/naming.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/store/disk/paths.h"
#include "libpack/common/unicode.h"

#include <string.h>

/* In the order in which they are taken off. */
static const char *const archive_suffixes[] = { ".gz",   ".bz2", ".xz",   ".zst", ".lz4",
	                                        ".lzma", ".lz",  ".tar",  ".tgz", ".tbz",
	                                        ".tbz2", ".txz", ".tzst", ".tlz", ".7z",
	                                        ".pk7",  ".zip", ".pk3",  ".pk4", ".pack" };

static size_t without_suffix(const char *name, size_t length, const char *suffix)
{
	const size_t size = strlen(suffix);
	return length > size && ascii_same(name + length - size, suffix, size) ? length - size
	                                                                       : length;
}

static bool ends_as_archive(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(archive_suffixes); i++)
		if (without_suffix(name, length, archive_suffixes[i]) < length)
			return true;
	return false;
}

bool is_archive_name(const char *name)
{
	return ends_as_archive(name, strlen(name));
}

/* wget keeps a URL's query, and numbers a second copy: "x.zip?dl=1", "x.zip.1". */
static size_t without_trailer(const char *name)
{
	size_t length = strcspn(name, "?"), end = length;
	while (end && name[end - 1] >= '0' && name[end - 1] <= '9')
		end--;
	if (end && end < length && name[end - 1] == '.')
		length = end - 1;
	length = without_suffix(name, length, ".download");
	return ends_as_archive(name, length) ? length : strlen(name);
}

const char *pack_name_for(const char *name, bool is_folder, bool *was_cut, struct arena *arena)
{
	size_t length = is_folder ? strlen(name) : without_trailer(name);
	const size_t last = COUNT_OF(archive_suffixes) - 1;
	*was_cut = false;
	/* A browser may put its mark before any of the extensions: "x.tar (1).gz". */
	for (size_t i = is_folder ? last : 0; i <= last; i++) {
		const size_t stem = without_suffix(name, length, archive_suffixes[i]);
		length = without_download_suffix(name, stem);
		*was_cut |= length < stem;
	}
	return !*was_cut && is_pack_name(name, strlen(name))
	               ? name
	               : arena_printf(arena, "%.*s.pack", (int)length, name);
}

bool is_telling_name(const char *name, struct arena *arena)
{
	const char *stem = name_prefix(arena, NULL, name);
	return !id_fault(stem) && !is_generic_name(stem);
}

static bool is_same_name(const char *a, const char *b, struct arena *arena)
{
	return strcmp(name_of(arena, a).key, name_of(arena, b).key) == 0;
}

/* Whether one of the packs has a rule on an id that `stem` is the prefix of. */
static bool rules_need(const pack_array *packs, const char *stem, struct arena *arena)
{
	const char *prefix = arena_printf(arena, "%s.", name_of(arena, stem).key);
	LIST_EACH (pack, packs)
		LIST_EACH (rule, &(*pack)->rules)
			for (size_t i = 0; i < rule->spec.count; i++) {
				const struct name *word = &rule->spec.terms[i].word;
				if (strncmp(word->key, prefix, strlen(prefix)) != 0)
					continue;
				LIST_EACH (nested, packs)
					if ((*nested)->site.prefix &&
					    strncmp(word->key, (*nested)->id.key,
					            strlen((*nested)->id.key)) == 0)
						return true;
			}
	return false;
}

/* An update has to replace the copy that is there, and keep the ids of its nested packs. */
static bool is_installed_as(const struct catalog *catalog, const struct pack *pack,
                            const char *stem, struct arena *arena)
{
	const struct pack_run copies = catalog_copies(catalog, &pack->id);
	for (size_t i = 0; i < copies.count; i++)
		if (is_same_name(copies.at[i]->nested_prefix, stem, arena))
			return true;
	return false;
}

static const char *likely_id(const char *stem, struct arena *arena)
{
	return arena_slice(arena, stem, without_likely_suffix(stem, strlen(stem)));
}

const char *name_from_id(const pack_array *packs, const char *name, bool deliberate,
                         const struct catalog *catalog, struct arena *arena)
{
	const struct pack *pack = packs->at[0];
	const char *stem = pack->nested_prefix, *id = pack->id.text;
	if (pack->invalid || is_same_name(stem, id, arena))
		return NULL;
	if (deliberate && !id_fault(stem) && !is_same_name(likely_id(stem, arena), id, arena))
		return NULL;
	if (rules_need(packs, stem, arena) || is_installed_as(catalog, pack, stem, arena))
		return NULL;
	return pack_file_name(arena, id, file_name_version(arena, name));
}

const char *doubt_about_name(const struct pack *pack, bool deliberate,
                             const struct catalog *catalog, struct arena *arena)
{
	const char *id = pack->id.text;
	if (info_find(&pack->info, "ID"))
		return NULL;
	const struct name likely = name_of(arena, likely_id(id, arena));
	const bool is_generic = is_generic_name(id);
	if (!is_generic && (strcmp(likely.text, id) == 0 ||
	                    (deliberate && !catalog_copies(catalog, &likely).count)))
		return NULL;
	return arena_printf(arena,
	                    "the id %s is the name of the download; if the author meant another, "
	                    "install it with --id %s",
	                    id, is_generic ? "org.example.mod" : likely.text);
}

const char *file_stem(const pack_array *packs)
{
	LIST_EACH (nested, packs) {
		const struct pack_site *site = &(*nested)->site;
		if (site->depth == packs->at[0]->site.depth + 1 && site->prefix)
			return site->prefix;
	}
	return packs->at[0]->id.text;
}

bool is_mod_file(const struct pack *pack)
{
	return pack->site.format && pack->site.format->shape != SHAPE_FOLDER;
}

const char *mod_suffix(const struct pack *pack, const char *name, struct arena *arena)
{
	return is_mod_file(pack) ? name_of(arena, strrchr(name, '.')).key : "";
}
