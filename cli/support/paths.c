#include "cli/support/paths.h"

#include "cli/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *current_folder(void)
{
	static const char *known;
	char *found = known ? NULL : getcwd(NULL, 0);
	if (found)
		known = keep(found, free);
	return known;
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
