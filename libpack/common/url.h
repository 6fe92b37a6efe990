/* The parts of URLs that both packctl and packd have to read. Both functions work in place. */
#ifndef COMMON_URL_H
#define COMMON_URL_H

/* Decodes each %XX. Returns `text`. */
char *percent_decode(char *text);
/* The path of a file:/// URL; any other text as it is. */
char *file_url_to_path(char *text);

#endif
