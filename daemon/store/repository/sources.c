#include "daemon/store/repository/sources.h"

#include "daemon/store/repository/format/digest.h"
#include "libpack/common/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#define FILE_PREFIX ".sources-"
#define FIRST_LINE "sources-format: 1\n"

enum { SOURCES_BYTE_LIMIT = 1 << 28, READ_ATTEMPTS = 8 };

const char *sources_path(struct arena *arena, const char *root, uint64_t number)
{
	return arena_printf(arena, "%s/" FETCHED_FOLDER "/" FILE_PREFIX "%" PRIu64, root, number);
}

const struct source *sources_find(const struct sources *sources, const char *key)
{
	const uint32_t place = map_find(&sources->keys, key);
	return place == MAP_NONE ? NULL : &sources->all.at[place];
}

bool sources_set(struct arena *arena, struct sources *sources, struct source source)
{
	uint32_t *place = map_at(arena, &sources->keys, source.key);
	if (*place == MAP_NONE) {
		*place = (uint32_t)sources->all.count;
		LIST_ADD(arena, &sources->all, source);
		return true;
	}
	const struct source old = sources->all.at[*place];
	sources->all.at[*place] = source;
	return strcmp(old.identity, source.identity) != 0 ||
	       old.is_beside_own != source.is_beside_own;
}

bool sources_parse(struct arena *arena, char *text, struct sources *sources)
{
	if (strncmp(text, FIRST_LINE, strlen(FIRST_LINE)) != 0)
		return false;
	text += strlen(FIRST_LINE);
	while (*text) {
		char *line = strsep(&text, "\n"), *cells[4];
		for (size_t i = 0; i < COUNT_OF(cells); i++)
			if (!text || !(cells[i] = strsep(&line, "\t")))
				return false;
		sources_set(arena, sources,
		            (struct source){ cells[0], cells[1], cells[2], *cells[3] != '\0' });
	}
	return true;
}

void sources_write(const struct sources *sources, struct buffer *out)
{
	buffer_add_text(out, FIRST_LINE);
	LIST_EACH (source, &sources->all)
		buffer_printf(out, "%s\t%s\t%s\t%s\n", source->key, source->identity, source->name,
		              source->is_beside_own ? "beside" : "");
}

static bool find_last(const char *folder, uint64_t *last)
{
	*last = 0;
	DIR *listing = opendir(folder);
	if (!listing)
		return errno == ENOENT || errno == ENOTDIR;
	uint64_t number;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (strncmp(entry->d_name, FILE_PREFIX, strlen(FILE_PREFIX)) == 0 &&
		    number_parse(entry->d_name + strlen(FILE_PREFIX), &number) && number > *last)
			*last = number;
	closedir(listing);
	return true;
}

bool sources_read(const char *root, struct sources *sources, struct report *report)
{
	struct arena *arena = report->arena;
	struct buffer *text = arena_buffer(arena);
	const char *folder = arena_path(arena, root, FETCHED_FOLDER);
	/* Another job may have written the next one, and removed this one, since the listing. */
	for (int attempt = 0; attempt < READ_ATTEMPTS && find_last(folder, &sources->number);
	     attempt++) {
		const char *path = sources_path(arena, root, sources->number);
		if (!sources->number)
			return true;
		if (read_file(AT_FDCWD, path, 0, SOURCES_BYTE_LIMIT, text, NULL))
			return (text->length && sources_parse(arena, text->data, sources)) ||
			       report_fail(report, PACK_ERROR_DAMAGED,
			                   "%s is damaged or in a newer format\n  try: remove %s, "
			                   "and fetch its packs again",
			                   path, folder);
		if (errno != ENOENT)
			break;
	}
	return report_errno(report, "cannot read where the packs in %s came from", folder);
}
