#include "libpack/common/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *percent_decode(char *text)
{
	char *to = text;
	for (const char *from = text; *from; from++) {
		if (*from == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*to++ = (char)strtol((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

char *file_url_to_path(char *text)
{
	return strncmp(text, "file:///", strlen("file:///")) == 0
	               ? percent_decode(text + strlen("file://"))
	               : text;
}
