/* Which file of a pack is its Info, and which only look like one. */
#include "daemon/index/info/info.h"

#include "daemon/index/info/spelling.h"
#include "daemon/index/info/text.h"
#include "libpack/common/unicode.h"

#include <string.h>

enum { MISNAMED_LIMIT = 20 };

int info_name_rank(const char *name, size_t length)
{
	if (length != strlen("Info") && length != strlen("Info.dei"))
		return 0;
	return !ascii_same(name, "Info.dei", length) ? 0 : length == strlen("Info") ? 1 : 2;
}

static bool is_any_of(const char *text, const char *const *choices)
{
	for (; *choices; choices++)
		if (ascii_same(text, *choices, strlen(*choices) + 1))
			return true;
	return false;
}

/* Whether Doomsday would run this file, at the top of a pack, for its metadata. */
static bool is_init_script(const char *name)
{
	return is_any_of(name, (const char *const[]){ "__init__.ds", "__init__.de", NULL });
}

/* "Info" with what an editor, a browser or a file manager adds to a name; but not info.png. */
static bool resembles_info(const char *name)
{
	static const char *const suffixes[] = { "",     "txt", "text", "rtf", "doc",  "docx",
		                                "odt",  "md",  "ini",  "cfg", "conf", "json",
		                                "yaml", "yml", "toml", "xml", "bak",  "old",
		                                "orig", "de",  NULL };
	name += blank_length(name);
	if (!ascii_same(name, "Info", strlen("Info")))
		return false;
	const char *rest = name + strlen("Info"), *dot = strrchr(rest, '.');
	if (ascii_lower(*rest) >= 'a' && ascii_lower(*rest) <= 'z')
		return false;
	return !dot || ascii_same(rest, ".dei", strlen(".dei")) || is_any_of(dot + 1, suffixes) ||
	       looks_like(dot, ".dei");
}

bool info_depends_on_name(const char *name)
{
	return resembles_info(name) || is_init_script(name);
}

void info_warn_if_misnamed(struct arena *arena, problem_list *problems, const char *name)
{
	const struct origin origin = { name, 0 };
	if (problems->count >= MISNAMED_LIMIT)
		return;
	if (is_init_script(name))
		problem_add(
			arena, problems, SEVERITY_WARNING, origin,
			"packd does not evaluate scripts, so a version or rules set here have no "
			"effect; write them in a file named Info");
	else if (resembles_info(name) && utf8_is_valid(name, strlen(name)))
		problem_add(arena, problems, SEVERITY_WARNING, origin,
		            "this file is not read as the pack's Info, so any rules in it have no "
		            "effect; rename it to Info or Info.dei");
}
