#include "daemon/store/archive/entries.h"

#include "daemon/index/pack/pack.h"
#include "libpack/common/unicode.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>

enum { UNPACK_LIMIT_GIB = 32 };

struct unpack_limit unpack_limit_for(const char *folder, struct arena *arena)
{
	const uint64_t most = (uint64_t)UNPACK_LIMIT_GIB << 30;
	struct statvfs disk;
	/* Some file systems do not count their blocks. */
	const uint64_t space = statvfs(folder, &disk) == 0 && disk.f_blocks
	                               ? (uint64_t)disk.f_bavail * disk.f_frsize
	                               : most;
	if (space >= most)
		return (struct unpack_limit){ most,
			                      arena_printf(arena,
			                                   "the limit of %d GiB for one install\n"
			                                   "  try: install less at a time",
			                                   UNPACK_LIMIT_GIB) };
	return (struct unpack_limit){ space, arena_printf(arena,
		                                          "the free space in %s, %" PRIu64 " KiB\n"
		                                          "  try: make room there",
		                                          folder, space >> 10) };
}

bool unpack_limit_take(struct unpack_limit *limit, uint64_t size, const char *archive,
                       struct report *report)
{
	if (size > limit->left)
		return report_fail(report, PACK_ERROR_REFUSED, "%s unpacks to more than %s",
		                   archive, limit->description);
	limit->left -= size;
	return true;
}

static const char *tidy_name(const char *name, char *tidy)
{
	const char first = ascii_lower(name[0]);
	if (name[0] == '/' || (first >= 'a' && first <= 'z' && name[1] == ':' && name[2] == '/'))
		return "is an absolute path";
	char *end = tidy;
	unsigned depth = 0;
	for (size_t length; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		if (length == 2 && name[0] == '.' && name[1] == '.')
			return "climbs out of its folder";
		if (length == 1 && name[0] == '.')
			continue;
		if (depth++ > FOLDER_DEPTH_LIMIT)
			return "is deeper than the limit of 128 folders";
		if (end > tidy)
			*end++ = '/';
		memcpy(end, name, length);
		end += length;
	}
	return end - tidy >= UINT16_MAX ? "has a name longer than a ZIP's limit of 64 KiB" : NULL;
}

const char *entry_safe_path(const char *archive, const char *name, struct zip_record *record,
                            struct report *report)
{
	if (*name && name[strlen(name) - 1] == '/' && record->kind != ZIP_LINK)
		record->kind = ZIP_FOLDER;
	const enum zip_kind kind = record->kind;
	char *tidy = NEW_ARRAY(report->arena, char, strlen(name) + 1);
	const char *fault = kind == ZIP_LINK      ? "is a link"
	                    : kind == ZIP_SPECIAL ? "is neither a file nor a folder"
	                                          : tidy_name(name, tidy);
	if (!fault)
		return tidy;
	report_format(report, PACK_ERROR_REFUSED,
	              "%s is refused: its entry \"%.300s\" %s\n"
	              "  try: ask its author for an archive of plain files and folders",
	              archive, name, fault);
	return NULL;
}

bool entry_unreadable(const char *archive, const char *name, const char *cause,
                      struct report *report)
{
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s%s cannot be read: %s\n"
	                   "  try: download it again, or ask its author for a plain ZIP",
	                   archive,
	                   name ? arena_printf(report->arena, ": its entry \"%s\"", name) : "",
	                   cause);
}

bool entry_is_litter(const char *path)
{
	return any_segment(path, is_litter);
}
