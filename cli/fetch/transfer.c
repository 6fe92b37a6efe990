#include "cli/fetch/transfer.h"

#include "cli/fetch/options.h"
#include "cli/fetch/s3.h"
#include "libpack/common/io.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { REDIRECT_LIMIT = 10, RETRY_LIMIT = 3, FIRST_PAUSE_MS = 50, HEADER_BYTE_LIMIT = 1 << 18 };

/* The first outcome stands. */
PRINTF_LIKE(3)
static void conclude(struct transfer *transfer, const char *outcome, const char *format, ...)
{
	if (transfer->outcome)
		return;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(transfer->detail, sizeof transfer->detail, format, arguments);
	va_end(arguments);
	transfer->outcome = outcome;
}

static bool fail_on_disk(struct transfer *transfer)
{
	conclude(transfer, "disk", "%s", strerror(errno));
	return false;
}

static long timeout_seconds(void)
{
	const long seconds = strtol(setting("PACK_TIMEOUT", ""), NULL, 10);
	return seconds > 0 && seconds < INT_MAX / 1000 ? seconds : 30;
}

bool transfer_has_stalled(const struct transfer *transfer)
{
	return clock_ms() - transfer->active_at > timeout_seconds() * 1000;
}

static long status_of(const struct transfer *transfer)
{
	long status = 0;
	return curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK
	               ? status
	               : 0;
}

static const char *header_of(const struct transfer *transfer, const char *name)
{
	struct curl_header *header;
	return curl_easy_header(transfer->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
	               ? header->value
	               : "";
}

static bool rewind_file(struct transfer *transfer)
{
	transfer->position = 0;
	return (ftruncate(transfer->fd, 0) == 0 && lseek(transfer->fd, 0, SEEK_SET) == 0) ||
	       fail_on_disk(transfer);
}

/* Decides, by the headers, where the body goes. False ends the attempt. */
static bool begin_body(struct transfer *transfer)
{
	const long status = status_of(transfer);
	transfer->has_body = true;
	transfer->is_discarding = transfer->verb == VERB_PUT || (status != 200 && status != 206);
	if (transfer->is_discarding)
		return true;
	if (status == 200 && transfer->verb != VERB_RANGE)
		return !transfer->position || rewind_file(transfer);
	char asked[32];
	snprintf(asked, sizeof asked, "bytes %" PRIu64 "-", transfer->position);
	if (status == 206 &&
	    strncasecmp(header_of(transfer, "Content-Range"), asked, strlen(asked)) == 0)
		return true;
	conclude(transfer, "failed", "the server did not send the range that was asked for");
	return false;
}

static size_t take_header(char *bytes, size_t unit, size_t count, void *context)
{
	struct transfer *transfer = context;
	/* An empty line ends them, but libcurl takes a connection that is cut before it for an end
	 * too. */
	transfer->has_headers =
		transfer->has_body || (count && count <= 2 && bytes[count - 1] == '\n');
	transfer->active_at = clock_ms();
	transfer->header_bytes += unit * count;
	if (transfer->header_bytes <= HEADER_BYTE_LIMIT)
		return unit * count;
	if (!transfer->is_discarding)
		conclude(transfer, "failed", "the server sends headers without end");
	return 0;
}

static size_t take_body(char *bytes, size_t unit, size_t count, void *context)
{
	struct transfer *transfer = context;
	const size_t size = unit * count;
	if (!transfer->has_body && !begin_body(transfer))
		return 0;
	if (transfer->is_discarding)
		return take_header(bytes, unit, count, context);
	if (size > transfer->offset + transfer->size - transfer->position) {
		conclude(transfer, "large", "the server sends more than %" PRIu64 " bytes",
		         transfer->size);
		return 0;
	}
	if (!write_all(transfer->fd, bytes, size))
		return fail_on_disk(transfer);
	transfer->active_at = clock_ms();
	transfer->position += size;
	transfer->moved += size;
	return size;
}

static size_t give_body(char *bytes, size_t unit, size_t count, void *context)
{
	struct transfer *transfer = context;
	const int64_t size = read_at(transfer->fd, bytes, unit * count, transfer->position);
	if (size < 0) {
		fail_on_disk(transfer);
		return CURL_READFUNC_ABORT;
	}
	transfer->active_at = clock_ms();
	transfer->position += (uint64_t)size;
	transfer->moved += (uint64_t)size;
	return (size_t)size;
}

static bool open_file(struct transfer *transfer)
{
	const int access = transfer->verb == VERB_PUT ? O_RDONLY : O_WRONLY | O_CREAT;
	transfer->fd = open(transfer->path, access | O_NOFOLLOW | O_CLOEXEC, 0666);
	const off_t end = transfer->fd < 0 ? -1 : lseek(transfer->fd, 0, SEEK_END);
	if (end < 0)
		return fail_on_disk(transfer);
	switch (transfer->verb) {
	case VERB_PUT:
		transfer->position = 0;
		return true;
	case VERB_RANGE:
		if (transfer->position < transfer->offset)
			transfer->position = transfer->offset;
		return lseek(transfer->fd, (off_t)transfer->position, SEEK_SET) >= 0 ||
		       fail_on_disk(transfer);
	default:
		transfer->position = (uint64_t)end;
		return !end ||
		       (transfer->verb == VERB_RESUME && transfer->position < transfer->size) ||
		       rewind_file(transfer);
	}
}

static bool set_verb(struct transfer *transfer)
{
	CURL *easy = transfer->easy;
	const char *condition = transfer->condition;
	if (transfer->verb == VERB_GET)
		return add_header(&transfer->headers, "Cache-Control", "no-cache");
	if (transfer->verb == VERB_PUT)
		return SET(easy, UPLOAD, 1L) &&
		       SET(easy, INFILESIZE_LARGE, (curl_off_t)transfer->size) &&
		       SET(easy, READFUNCTION, give_body) && SET(easy, READDATA, transfer) &&
		       (!*condition ||
		        add_header(&transfer->headers,
		                   *condition == '*' ? "If-None-Match" : "If-Match", condition));
	char range[48];
	if (transfer->verb == VERB_RANGE)
		snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, transfer->position,
		         transfer->offset + transfer->size - 1);
	else
		snprintf(range, sizeof range, "%" PRIu64 "-", transfer->position);
	return (transfer->verb == VERB_RESUME && !transfer->position) || SET(easy, RANGE, range);
}

static bool set_options(struct transfer *transfer)
{
	CURL *easy = transfer->easy;
	const char *authorities = setting("SSL_CERT_FILE", NULL),
		   *folder = setting("SSL_CERT_DIR", NULL);
	const char *netrc = setting("NETRC", NULL);
	const bool is_addressed = is_s3(transfer->url)
	                                  ? s3_prepare(easy, transfer->url, &transfer->headers)
	                                  : SET(easy, URL, transfer->url) &&
	                                            SET(easy, NETRC, (long)CURL_NETRC_OPTIONAL) &&
	                                            (!netrc || SET(easy, NETRC_FILE, netrc));
	return is_addressed && set_verb(transfer) && SET(easy, HTTPHEADER, transfer->headers) &&
	       SET(easy, PROTOCOLS_STR, "http,https") &&
	       SET(easy, USERAGENT, "packctl/" PACK_VERSION) && SET(easy, PRIVATE, transfer) &&
	       SET(easy, ERRORBUFFER, transfer->error) && SET(easy, NOSIGNAL, 1L) &&
	       SET(easy, WRITEFUNCTION, take_body) && SET(easy, WRITEDATA, transfer) &&
	       SET(easy, HEADERFUNCTION, take_header) && SET(easy, HEADERDATA, transfer) &&
	       (!authorities || SET(easy, CAINFO, authorities)) &&
	       (!folder || SET(easy, CAPATH, folder));
}

static void close_attempt(struct transfer *transfer)
{
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	close_quietly(transfer->fd);
	transfer->easy = NULL;
	transfer->headers = NULL;
	transfer->fd = -1;
}

void transfer_begin(struct transfer *transfer)
{
	transfer->has_headers = transfer->has_body = transfer->is_discarding = false;
	transfer->header_bytes = 0;
	transfer->active_at = clock_ms();
	if (open_file(transfer) && !((transfer->easy = curl_easy_init()) && set_options(transfer)))
		conclude(transfer, "failed", "libcurl cannot set up the request");
	if (transfer->outcome)
		close_attempt(transfer);
}

static bool is_https(const char *url)
{
	return strncasecmp(url, "https:", strlen("https:")) == 0;
}

/* By hand, so that each step is a new request: it gets only its own host's credentials. */
static void follow_redirect(struct transfer *transfer, const char *target)
{
	char *copy;
	if (++transfer->redirects > REDIRECT_LIMIT) {
		conclude(transfer, "failed", "it redirects more than the limit of %d times",
		         REDIRECT_LIMIT);
	} else if (is_https(transfer->url) && !is_https(target)) {
		conclude(transfer, "failed",
		         "it redirects from HTTPS to an address that is not HTTPS");
	} else if (!is_https(target) && strncasecmp(target, "http:", strlen("http:")) != 0) {
		conclude(transfer, "failed", "it redirects to an address that is not HTTP");
	} else if (!(copy = strdup(target))) {
		conclude(transfer, "failed", "out of memory");
	} else {
		free(transfer->url);
		transfer->url = copy;
	}
}

/* An attempt that got further than any before is not held against the server. */
static bool retry(struct transfer *transfer)
{
	if (transfer->position > transfer->furthest && transfer->verb != VERB_PUT) {
		transfer->furthest = transfer->position;
		transfer->failures = 0;
		return true;
	}
	transfer->start_at = clock_ms() + (FIRST_PAUSE_MS << transfer->failures);
	return transfer->failures++ < RETRY_LIMIT;
}

static void judge_status(struct transfer *transfer, long status)
{
	const char *target = NULL;
	if (status / 100 == 3 && !is_s3(transfer->url) &&
	    curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &target) == CURLE_OK && target)
		follow_redirect(transfer, target);
	else if (status == 404 || status == 410)
		conclude(transfer, "missing", "the server has no such file (%ld)", status);
	else if (transfer->verb == VERB_PUT && (status == 409 || status == 412))
		conclude(transfer, "conflict", "somebody else has written it (%ld)", status);
	else if (transfer->verb == VERB_RESUME && transfer->position && status == 416)
		conclude(transfer, "done", "%s", ""); /* nothing is left; packd checks the hash */
	else if (status == 401 || status == 403)
		conclude(transfer, "failed", "the server denies access (%ld); check %s", status,
		         is_s3(transfer->url)
		                 ? "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION"
		                 : "the login for it in ~/.netrc");
	else if (!((status >= 500 || status == 408 || status == 429) && retry(transfer)))
		conclude(transfer, "failed", "the server answers with the status %ld", status);
}

/* libcurl's longer messages may quote a proxy's password, so only those about TLS are passed on. */
static void judge_failure(struct transfer *transfer, CURLcode result)
{
	switch (result) {
	case CURLE_OPERATION_TIMEDOUT:
		conclude(transfer, "stalled",
		         "the server sent nothing for the limit of %ld seconds", timeout_seconds());
		return;
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		conclude(transfer, "failed", "%s; SSL_CERT_FILE names the authorities to trust",
		         transfer->error);
		return;
	case CURLE_URL_MALFORMAT:
	case CURLE_UNSUPPORTED_PROTOCOL:
		break;
	default:
		if (retry(transfer))
			return;
	}
	conclude(transfer, "failed", "%s", curl_easy_strerror(result));
}

void transfer_end(struct transfer *transfer, CURLcode result)
{
	const long status = transfer->has_headers ? status_of(transfer) : 0;
	if (result == CURLE_OK && !transfer->has_headers)
		result = CURLE_PARTIAL_FILE;
	if (result == CURLE_OK && !transfer->has_body)
		begin_body(transfer);
	if (status >= 300 || (status && transfer->is_discarding && transfer->verb != VERB_PUT))
		judge_status(transfer, status);
	else if (result != CURLE_OK)
		judge_failure(transfer, result);
	else if (transfer->verb == VERB_RANGE &&
	         transfer->position < transfer->offset + transfer->size)
		judge_failure(transfer, CURLE_PARTIAL_FILE);
	else
		conclude(transfer, "done", "%s", header_of(transfer, "ETag"));
	close_attempt(transfer);
}

void transfer_free(struct transfer *transfer)
{
	close_attempt(transfer);
	free(transfer->url);
	free(transfer->path);
	free(transfer->condition);
	free(transfer);
}
