/* Addresses of the form s3://BUCKET/PATH, with the endpoint and credentials of the AWS_* variables.
 */
#ifndef FETCH_S3_H
#define FETCH_S3_H

#include <curl/curl.h>
#include <stdbool.h>

bool is_s3(const char *url);
/* Sets the URL and, if there are credentials, the signing. False if memory ran out. */
bool s3_prepare(CURL *easy, const char *url, struct curl_slist **headers);

#endif
