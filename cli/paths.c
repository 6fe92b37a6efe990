#include "cli/paths.h"

#include "cli/print/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL, with errno set, if it has been removed. */
static const char *current_folder(void)
{
	static const char *known;
	char *found = known ? NULL : getcwd(NULL, 0);
	if (found)
		known = keep(found, free);
	return known;
}

/* Only the file system knows where ".." leads. */
static void resolve(struct text *path)
{
	char *real = realpath(path->data, NULL);
	if (!real)
		return;
	text_clear(path);
	text_add(path, strcmp(keep(real, free), "/") == 0 ? "" : real);
}

const char *absolute_path(const char *path)
{
	if (*path != '/') {
		const char *folder = current_folder();
		if (!folder)
			fail(PACK_ERROR_IO,
			     "cannot find the current folder: %s\n  try: cd to a folder that "
			     "exists",
			     strerror(errno));
		path = keep_printf("%s/%s", folder, path);
	}
	struct text *whole = text_create();
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 1 && *path == '.')
			continue;
		text_add(whole, "/");
		text_add_bytes(whole, path, length);
		if (length == 2 && starts_with(path, ".."))
			resolve(whole);
	}
	return whole->length ? whole->data : "/";
}

const char *shorten_paths(const char *text)
{
	const char *folder = current_folder();
	if (!folder || !folder[1] || !strstr(text, folder))
		return text;
	const size_t length = strlen(folder);
	struct text *shorter = text_create();
	for (const char *at = text; *at; at++) {
		if ((at == text || strchr(" '\"(", at[-1])) && strncmp(at, folder, length) == 0 &&
		    at[length] == '/' && !strchr(" -", at[length + 1]))
			at += length + 1;
		text_add_bytes(shorter, at, 1);
	}
	return shorter->data;
}
