#include "libpack/common/json.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <string.h>

/* A parsed value takes 40 times the memory of the shortest text for one. */
enum { DEPTH_LIMIT = 64, VALUE_LIMIT = 2000000 };

/* cJSON checks the structure; this checks the tokens, which it does not. */
struct tokens {
	const char *at, *end;
};

static inline bool take(struct tokens *tokens, const char *any_of)
{
	for (; *any_of && tokens->at < tokens->end; any_of++) {
		if (*tokens->at == *any_of) {
			tokens->at++;
			return true;
		}
	}
	return false;
}

static size_t take_digits(struct tokens *tokens)
{
	size_t count = 0;
	while (take(tokens, "0123456789"))
		count++;
	return count;
}

static const char *check_number(struct tokens *tokens)
{
	take(tokens, "-");
	const char *first = tokens->at;
	const size_t digits = take_digits(tokens);
	bool good = digits == 1 || (digits > 1 && *first != '0');
	if (good && take(tokens, "."))
		good = take_digits(tokens) > 0;
	if (good && take(tokens, "eE")) {
		take(tokens, "+-");
		good = take_digits(tokens) > 0;
	}
	return good ? NULL : "a malformed number";
}

static const char *check_string(struct tokens *tokens)
{
	for (tokens->at++; tokens->at < tokens->end;) {
		const unsigned char byte = (unsigned char)*tokens->at++;
		if (byte == '"')
			return NULL;
		if (byte < 0x20)
			return "a control character in a string";
		if (byte != '\\' || take(tokens, "\"\\/bfnrt"))
			continue;
		if (!take(tokens, "u"))
			return "an unknown escape";
		for (int i = 0; i < 4; i++)
			if (!take(tokens, "0123456789abcdefABCDEF"))
				return "a malformed \\u escape";
		if (memcmp(tokens->at - 4, "0000", 4) == 0)
			return "a NUL in a string";
	}
	return "an unclosed string";
}

static const char *check_tokens(struct tokens *tokens)
{
	int depth = 0, commas = 0;
	while (tokens->at < tokens->end) {
		const char c = *tokens->at;
		const char *fault = NULL;
		if (c == '"')
			fault = check_string(tokens);
		else if (c == '-' || (c >= '0' && c <= '9'))
			fault = check_number(tokens);
		else if (take(tokens, "{["))
			fault = ++depth > DEPTH_LIMIT ? "nesting deeper than 64" : NULL;
		else if (take(tokens, "}]"))
			fault = --depth < 0 ? "an unexpected bracket" : NULL;
		else if (take(tokens, ","))
			fault = ++commas >= VALUE_LIMIT ? "more values than the limit of 2,000,000"
			                                : NULL;
		else if (!take(tokens, ": \t\r\ntruefalsn"))
			fault = "an unexpected character";
		if (fault)
			return fault;
	}
	return NULL;
}

cJSON *json_parse(const char *text, size_t size, pack_error *error)
{
	if (!utf8_is_valid(text, size)) {
		error_format(error, PACK_ERROR_DAMAGED, "not JSON: invalid UTF-8");
		return NULL;
	}
	struct tokens tokens = { text, text + size };
	const char *fault = check_tokens(&tokens);
	if (!fault) {
		errno = 0;
		cJSON *value = cJSON_ParseWithLengthOpts(text, size, &tokens.at, false);
		if (!value && errno == ENOMEM) {
			error_memory(error);
			return NULL;
		}
		while (value && take(&tokens, " \t\r\n"))
			continue;
		if (value && tokens.at == tokens.end)
			return value;
		fault = value ? "more after the end" : "a syntax error";
		cJSON_Delete(value);
	}
	error_format(error, PACK_ERROR_DAMAGED, "not JSON: %s at byte %td", fault,
	             tokens.at - text + 1);
	return NULL;
}

void json_delete(void *json)
{
	cJSON_Delete(json);
}

const cJSON *json_member(const cJSON *object, const char *key)
{
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_get_text(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_member(object, key));
}

uint64_t json_get_count(const cJSON *object, const char *key, uint64_t fallback)
{
	const cJSON *number = json_member(object, key);
	if (!cJSON_IsNumber(number) || !(number->valuedouble >= 0 && number->valuedouble <= 0x1p53))
		return fallback;
	return (uint64_t)number->valuedouble;
}
