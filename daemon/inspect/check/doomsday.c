/* What packd reads, but Doomsday 2.3 refuses. docs/doomsday.md has the list. */
#include "daemon/inspect/check/doomsday.h"

#include "libpack/common/unicode.h"

enum { END_RECORD_SIZE = 22, END_SEARCH_LIMIT = 2048 };

static const struct origin whole_pack = { "", 0 };

static bool has_key(const struct pack *pack, const char *key, struct arena *scratch)
{
	return info_find(&pack->info, key) ||
	       info_under(&pack->info, arena_printf(scratch, "%s.", key)).count;
}

static void check_required_keys(struct checker *checker, const struct pack *pack,
                                struct arena *scratch)
{
	static const char *const required[] = { "title", "version", "license", "tags" };
	if (!pack->info.file) {
		checker_warn(checker, pack, whole_pack,
		             "Doomsday refuses a pack without an Info; add one with title, "
		             "version, license and tags");
		return;
	}
	text_list absent = { 0 };
	for (size_t i = 0; i < COUNT_OF(required); i++)
		if (!has_key(pack, required[i], scratch))
			LIST_ADD(scratch, &absent, required[i]);
	if (absent.count)
		checker_warn(checker, pack, ((struct origin){ pack->info.file, 1 }),
		             "Doomsday refuses a pack without %s; add %s",
		             texts_join(scratch, &absent, ", ", absent.count),
		             absent.count > 1 ? "these keys" : "this key");
}

/* Doomsday finds a pack by its file's name, up to the first '_', before it reads any ID. */
static bool is_found_by_name(const struct pack *pack, const char *file_name, struct arena *scratch)
{
	const size_t stem = strlen(file_name) - strlen(".pack"), cut = strcspn(file_name, "_");
	const char *name = arena_slice(scratch, file_name, cut < stem ? cut : stem);
	return strcmp(pack->id.text, name_prefix(scratch, pack->site.prefix, name)) == 0;
}

static void check_id(struct checker *checker, const struct pack *pack, struct arena *scratch)
{
	const struct info_value *given = info_find(&pack->info, "ID");
	const struct origin origin = given ? given->origin : whole_pack;
	const char *id = pack->id.text, *name = site_name(&pack->site);
	if (!strchr(id, '.'))
		checker_warn(checker, pack, origin,
		             "Doomsday refuses the id '%s', which has no domain; use one like "
		             "org.example.%s",
		             id, id);
	if (strchr(id, '_'))
		checker_warn(
			checker, pack, origin,
			"Doomsday cuts the id '%s' at its '_', and cannot load it; use '-' instead",
			id);
	if (!is_pack_name(name, strlen(name)))
		return;
	if (given && strchr(id, '.') && !strchr(id, '_') && !is_found_by_name(pack, name, scratch))
		checker_warn(
			checker, pack, origin,
			"Doomsday cannot load a pack whose name is not its ID; name it %s.pack",
			id);
	if (strcmp(strrchr(name, '.'), ".pack") != 0)
		checker_warn(
			checker, pack, whole_pack,
			"Doomsday lists only names that end in '.pack', in lower case; rename it");
}

static bool is_word_character(char c)
{
	return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !is_word_character(at[-1])) &&
		    !is_word_character(at[strlen(word)]))
			return true;
	return false;
}

static void check_values(struct checker *checker, const struct pack *pack)
{
	static const char *const lists[] = { "recommends", "extras", "importPath" };
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const struct info_value *value = info_find(&pack->info, lists[i]);
		if (value && !(value->flags & (INFO_LIST | INFO_SCRIPT)))
			checker_warn(checker, pack, value->origin,
			             "Doomsday refuses '%s' as text; write a list, as in %s <a, b>",
			             lists[i], lists[i]);
	}
	const struct info_value *tags = info_find(&pack->info, "tags");
	LIST_EACH (tag, &pack->tags)
		if (tags && has_word(*tag, "loaded"))
			checker_warn(checker, pack, tags->origin,
			             "Doomsday refuses the tag '%s', as it keeps the word "
			             "'loaded' for itself; remove it",
			             *tag);
}

static bool is_zip64_mark(const unsigned char *field)
{
	return memcmp(field, "\xff\xff\xff\xff", 4) == 0;
}

static const char zip64_fault[] =
	"Doomsday cannot read Zip64; write the ZIP without it, with fewer than 65,536 entries "
	"and under 4 GiB";

static const char *directory_fault(const struct zip_source *source,
                                   const struct zip_directory *directory, struct arena *scratch)
{
	enum { PACKED_SIZE_AT = 20, SIZE_AT = 24, OFFSET_AT = 42 };
	const size_t size = (size_t)directory->size;
	unsigned char *bytes = NEW_ARRAY(scratch, unsigned char, size + 1);
	struct zip_record record;
	pack_error error;
	if (!zip_source_read(source, bytes, size, directory->offset, &error))
		return NULL;
	for (size_t at = 0, step; (step = zip_parse_record(bytes + at, size - at, &record));
	     at += step) {
		if (is_zip64_mark(bytes + at + PACKED_SIZE_AT) ||
		    is_zip64_mark(bytes + at + SIZE_AT) || is_zip64_mark(bytes + at + OFFSET_AT))
			return zip64_fault;
		if (record.name_length > 2 && memcmp(record.name, "./", 2) == 0)
			return "Doomsday does not find entries whose names start with './'; write "
			       "the ZIP without that, as packctl build does";
	}
	return NULL;
}

/* NULL if Doomsday can read it. A ZIP that we cannot read has an error already. */
static const char *zip_fault(const struct zip_source *source, struct arena *scratch)
{
	enum { COUNT_AT = 10, DIRECTORY_AT = 16 };
	unsigned char tail[END_SEARCH_LIMIT];
	const size_t size = source->size < sizeof tail ? (size_t)source->size : sizeof tail;
	struct zip_directory directory;
	pack_error error;
	if (!zip_find_directory(source, &directory, &error) ||
	    !zip_source_read(source, tail, size, source->size - size, &error))
		return NULL;
	for (size_t back = END_RECORD_SIZE; back <= size && back < END_SEARCH_LIMIT; back++) {
		const unsigned char *end = tail + size - back;
		if (memcmp(end, "PK\5\6", 4) != 0)
			continue;
		const unsigned count = end[COUNT_AT] | (unsigned)end[COUNT_AT + 1] << 8;
		if (count != directory.count || is_zip64_mark(end + DIRECTORY_AT))
			return zip64_fault;
		return directory_fault(source, &directory, scratch);
	}
	return "Doomsday cannot read a ZIP that ends in 2 KB or more of comment or padding; write "
	       "it again without";
}

/* The folder packs inside a ZIP follow it, and need not look at it again. */
static void check_zip(struct checker *checker, const struct pack *pack, struct pack_walk *walk)
{
	struct doomsday_check *check = checker->doomsday;
	const struct listed_archive *archive = &walk->listing.archive;
	const char *path = pack->site.path;
	if (!archive->step_count && path[pack->site.disk_length])
		return;
	const size_t length = check->checked_zip ? strlen(check->checked_zip) : 0;
	if (length && check->checked_zip_depth == archive->step_count &&
	    strncmp(path, check->checked_zip, length) == 0 && path[length] == '/')
		return;
	if (archive->step_count) {
		check->checked_zip = path;
		check->checked_zip_depth = archive->step_count;
	}
	/* A listing's source ends where the directory starts. */
	struct zip_source source = archive->source;
	source.size = archive->step_count ? archive->steps[archive->step_count - 1].size
	                                  : archive->identity.size;
	const char *fault = zip_fault(&source, walk->step.arena);
	if (fault)
		checker_warn(checker, pack, whole_pack, "%s", fault);
}

void check_doomsday(struct checker *checker, const struct pack *pack, struct pack_walk *walk)
{
	const struct listing *listing = &walk->listing;
	const bool is_listed = listing->pack == pack && listing->files.count;
	if (!checker->doomsday)
		checker->doomsday = NEW(checker->arena, struct doomsday_check);
	LIST_EACH (problem, &pack->problems)
		if (problem->severity == SEVERITY_DOOMSDAY)
			checker_warn(checker, pack, problem->origin, "%s", problem->message);
	/* A script may set the keys. */
	if (!is_listed || !find_init_script(listing))
		check_required_keys(checker, pack, walk->step.arena);
	check_values(checker, pack);
	if (pack->invalid)
		return;
	check_id(checker, pack, walk->step.arena);
	check_doomsday_rules(checker, pack, walk->step.arena);
	if (pack->site.archived && is_listed)
		check_zip(checker, pack, walk);
}
