#include "daemon/store/repository/url.h"

#include "libpack/common/unicode.h"
#include "libpack/common/url.h"

#include <string.h>

static size_t length_before_query(const char *url)
{
	return url_is_local(url) ? strlen(url) : strcspn(url, "?#");
}

static const char *after_scheme(const char *url)
{
	const char *mark = url_is_local(url) ? NULL : strstr(url, "://");
	return mark ? mark + strlen("://") : url;
}

const char *url_join(struct arena *arena, const char *base, const char *name)
{
	const size_t query = length_before_query(base);
	size_t length = query;
	while (length && base[length - 1] == '/')
		length--;
	return arena_printf(arena, "%.*s/%s%s", (int)length, base, name, base + query);
}

const char *url_shown(struct arena *arena, const char *url)
{
	if (url_is_local(url))
		return url;
	const char *start = after_scheme(url);
	const size_t authority = strcspn(start, "/?#");
	const char *at = memrchr(start, '@', authority);
	/* After a ':' that no port follows, a password may go on past an unescaped '/' or '?'. */
	const char *colon = *start == '[' ? NULL : memchr(start, ':', authority);
	if (!at && colon && colon + 1 + strspn(colon + 1, "0123456789") < start + authority)
		at = strrchr(start, '@');
	const char *rest = at ? at + 1 : start;
	return arena_printf(arena, "%.*s%.*s", (int)(start - url), url, (int)strcspn(rest, "?#"),
	                    rest);
}

bool url_same_host(const char *a, const char *b)
{
	const size_t length = (size_t)(after_scheme(a) - a) + strcspn(after_scheme(a), "/");
	return strncmp(a, b, length + 1) == 0;
}

const char *url_file_name(struct arena *arena, const char *url)
{
	char *path = arena_slice(arena, url, length_before_query(url));
	char *name = strrchr(after_scheme(path), '/');
	if (!name)
		return "";
	name = percent_decode(name + 1);
	return *name == '.' || strchr(name, '/') || !utf8_is_valid(name, strlen(name)) ? "" : name;
}
