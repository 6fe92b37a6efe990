#include "cli/fetch/s3.h"

#include "cli/fetch/options.h"

#include <ctype.h>
#include <string.h>

#define SCHEME "s3://"

bool is_s3(const char *url)
{
	return strncmp(url, SCHEME, strlen(SCHEME)) == 0;
}

/* The signature covers the path in exactly this encoding. */
static void add_path(struct buffer *out, const char *path)
{
	for (; *path; path++) {
		if (isalnum((unsigned char)*path) || strchr("/-._~", *path))
			buffer_add(out, path, 1);
		else
			buffer_printf(out, "%%%02X", (unsigned char)*path);
	}
}

static void add_address(struct buffer *out, const char *bucket, const char *region)
{
	const char *endpoint = setting("AWS_ENDPOINT_URL_S3", setting("AWS_ENDPOINT_URL", NULL));
	const size_t length = strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-");
	if (endpoint) {
		buffer_printf(out, "%s%s", endpoint,
		              endpoint[strlen(endpoint) - 1] == '/' ? "" : "/");
	} else if (bucket[length] == '/') {
		buffer_printf(out, "https://%.*s.s3.%s.amazonaws.com", (int)length, bucket, region);
		bucket += length;
	} else { /* a name with dots does not match the certificate */
		buffer_printf(out, "https://s3.%s.amazonaws.com/", region);
	}
	add_path(out, bucket);
}

bool s3_prepare(CURL *easy, const char *url, struct curl_slist **headers)
{
	const char *region = setting("AWS_REGION", setting("AWS_DEFAULT_REGION", "us-east-1"));
	const char *key = setting("AWS_ACCESS_KEY_ID", NULL),
		   *token = setting("AWS_SESSION_TOKEN", NULL);
	struct buffer address = { 0 }, scope = { 0 };
	add_address(&address, url + strlen(SCHEME), region);
	buffer_printf(&scope, "aws:amz:%s:s3", region);
	bool ok = !address.failed && !scope.failed && SET(easy, URL, address.data);
	if (ok && key)
		ok = SET(easy, AWS_SIGV4, scope.data) && SET(easy, USERNAME, key) &&
		     SET(easy, PASSWORD, setting("AWS_SECRET_ACCESS_KEY", "")) &&
		     add_header(headers, "x-amz-content-sha256", "UNSIGNED-PAYLOAD") &&
		     (!token || add_header(headers, "x-amz-security-token", token));
	buffer_free(&address);
	buffer_free(&scope);
	return ok;
}
