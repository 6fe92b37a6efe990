/* After the format line, each entry is three fields that end in NULs: a kind, a name and a path. */
#include "daemon/publish/links/record.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/support/durable.h"
#include "daemon/support/map.h"
#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char file_name[] = "links.record", format_line[] = "packd links 1\n";

struct parser {
	struct arena *arena;
	struct link_record *record;
	struct map places; /* from "NAME/TARGET" to an index of the claims */
};

static void take_link(struct parser *parser, struct link link, bool claimed)
{
	if (!*link.name || *link.name == '.' || strchr(link.name, '/'))
		return;
	link_list *claims = &parser->record->claims;
	const char *key = arena_printf(parser->arena, "%s/%s", link.name, link.target);
	uint32_t *place = map_at(parser->arena, &parser->places, key);
	if (*place == MAP_NONE) {
		*place = (uint32_t)claims->count;
		LIST_ADD(parser->arena, claims, link);
	}
	claims->at[*place].target = claimed ? link.target : NULL;
}

static void take_entry(struct parser *parser, const char *kind, const char *name, const char *path)
{
	if (strcmp(kind, "asked") == 0)
		parser->record->asked = true;
	else if (strcmp(kind, "declined") == 0)
		parser->record->declined = path;
	else if (strcmp(kind, "folder") == 0 && *path == '/')
		parser->record->folder = path;
	else if (strcmp(kind, "claim") == 0 || strcmp(kind, "release") == 0)
		take_link(parser, (struct link){ name, path }, *kind == 'c');
}

/* NULL if it has no end. */
static const char *take_field(const char **next, const char *end)
{
	const char *field = *next, *nul = memchr(field, '\0', (size_t)(end - field));
	*next = nul ? nul + 1 : end;
	return nul ? field : NULL;
}

bool link_record_parse(const char *bytes, size_t size, struct link_record *record,
                       struct report *report)
{
	*record = (struct link_record){ 0 };
	const size_t start = strlen(format_line), stem = start - strlen("1\n");
	if (size < start || memcmp(bytes, format_line, stem) != 0)
		return true;
	if (memcmp(bytes, format_line, start) != 0)
		return report_fail(report, PACK_ERROR_VERSION, "it is in a newer format");
	struct parser parser = { .arena = report->arena, .record = record };
	for (const char *next = bytes + start, *end = bytes + size; next < end;) {
		const char *kind = take_field(&next, end), *name = take_field(&next, end);
		const char *path = take_field(&next, end);
		if (kind && name && path)
			take_entry(&parser, kind, name, path);
	}
	size_t kept = 0;
	LIST_EACH (claim, &record->claims) {
		if (claim->target && record->folder)
			record->claims.at[kept++] = *claim;
	}
	record->claims.count = kept;
	return true;
}

bool link_record_read(const char *state_folder, struct link_record *record, struct report *report)
{
	const char *path = arena_path(report->arena, state_folder, file_name);
	struct buffer *bytes = arena_buffer(report->arena);
	if (!read_file(AT_FDCWD, path, 0, SIZE_MAX / 2, bytes, NULL) && errno != ENOENT)
		return report_errno(report, "cannot read %s", path);
	return link_record_parse(bytes->data, bytes->length, record, report) ||
	       report_fail(report, report->code,
	                   "cannot read %s: %s\n  try: the packd that wrote it", path,
	                   report->message);
}

link_list link_claims_elsewhere(const struct workspace *workspace, const char *folder,
                                struct arena *arena)
{
	const char *all = arena_path(arena, workspace->state_folder, "..");
	text_list state_folders = { 0 };
	const entry_list others = workspace->home || workspace->profile
	                                  ? (entry_list){ 0 }
	                                  : folder_entries(arena, all);
	LIST_ADD(arena, &state_folders, workspace->state_folder);
	LIST_EACH (other, &others)
		LIST_ADD(arena, &state_folders, arena_path(arena, all, other->name));
	link_list claims = { 0 };
	LIST_EACH (state_folder, &state_folders) {
		struct link_record record;
		if (link_record_read(*state_folder, &record, &(struct report){ .arena = arena }) &&
		    !same_text(record.folder, folder))
			LIST_EACH (claim, &record.claims)
				LIST_ADD(arena, &claims, *claim);
	}
	return claims;
}

static void add_entry(struct buffer *out, const char *kind, const char *name, const char *path)
{
	buffer_add(out, kind, strlen(kind) + 1);
	buffer_add(out, name, strlen(name) + 1);
	buffer_add(out, path, strlen(path) + 1);
}

static void add_links(struct buffer *out, const char *kind, const link_list *links)
{
	LIST_EACH (link, links)
		add_entry(out, kind, link->name, link->target);
}

bool link_record_write(const char *state_folder, const struct link_record *record,
                       struct report *report)
{
	struct buffer *out = arena_buffer(report->arena);
	buffer_add_text(out, format_line);
	if (record->asked)
		add_entry(out, "asked", "", "");
	if (record->declined)
		add_entry(out, "declined", "", record->declined);
	if (record->folder)
		add_entry(out, "folder", "", record->folder);
	add_links(out, "claim", &record->claims);
	pack_error error;
	return replace_file(state_folder, file_name, buffer_text(out), out->length, true, &error) ==
	               REPLACE_DONE ||
	       report_error(report, &error);
}

static bool append(const char *state_folder, const char *kind, const link_list *links, bool durable,
                   struct report *report)
{
	if (!links->count)
		return true;
	struct buffer *out = arena_buffer(report->arena);
	add_links(out, kind, links);
	const char *bytes = buffer_text(out);
	const char *path = arena_path(report->arena, state_folder, file_name);
	const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	const bool ok =
		fd >= 0 && write_all(fd, bytes, out->length) && (!durable || fsync(fd) == 0);
	close_quietly(fd);
	return ok || report_errno(report, "cannot write %s", path);
}

bool link_record_claim(const char *state_folder, const link_list *links, struct report *report)
{
	return append(state_folder, "claim", links, true, report);
}

/* Not synced: a claim on a link that is gone does no harm. */
bool link_record_release(const char *state_folder, const link_list *links, struct report *report)
{
	return append(state_folder, "release", links, false, report);
}
