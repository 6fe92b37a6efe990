/* Small helpers for setting up a request. */
#ifndef FETCH_OPTIONS_H
#define FETCH_OPTIONS_H

#include "libpack/common/buffer.h"

#include <curl/curl.h>
#include <stdlib.h>

#define SET(easy, option, value) (curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

/* An environment variable, or `fallback` if it is unset or empty. */
static inline const char *setting(const char *name, const char *fallback)
{
	const char *value = getenv(name);
	return value && *value ? value : fallback;
}

static inline bool add_header(struct curl_slist **headers, const char *name, const char *value)
{
	struct buffer line = { 0 };
	buffer_printf(&line, "%s: %s", name, value);
	struct curl_slist *longer = line.failed ? NULL : curl_slist_append(*headers, line.data);
	buffer_free(&line);
	if (longer)
		*headers = longer;
	return longer != NULL;
}

#endif
