/* One download or upload, through its redirects and retries. */
#ifndef FETCH_TRANSFER_H
#define FETCH_TRANSFER_H

#include <curl/curl.h>
#include <stdbool.h>
#include <stdint.h>

enum verb { VERB_GET, VERB_RESUME, VERB_RANGE, VERB_PUT };

struct transfer {
	/* The request. */
	enum verb verb;
	char *url, *path, *condition; /* owned */
	uint64_t offset, size;

	/* The answer; `outcome` is NULL until there is one. */
	const char *outcome;
	char detail[CURL_ERROR_SIZE + 128];

	int64_t start_at; /* no attempt begins before this time */
	uint64_t moved;   /* bytes since the caller last took the count */

	/* The present attempt. */
	CURL *easy;
	struct curl_slist *headers;
	int fd;
	uint64_t position, furthest; /* in the file */
	uint64_t header_bytes;
	int64_t active_at;
	unsigned failures, redirects;
	bool has_headers, has_body, is_discarding;
	char error[CURL_ERROR_SIZE];
};

/* Sets `easy` up for an attempt, or else sets `outcome`. */
void transfer_begin(struct transfer *transfer);
/* Ends the attempt. Without an `outcome` after it, another is due at `start_at`. */
void transfer_end(struct transfer *transfer, CURLcode result);
/* Whether the server has been silent for too long. */
bool transfer_has_stalled(const struct transfer *transfer);
void transfer_free(struct transfer *transfer);

#endif
