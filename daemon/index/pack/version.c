#include "daemon/index/pack/version.h"

#include "libpack/common/unicode.h"

#include <string.h>

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Returns the end of the number, or NULL if there is none or it is too large. */
static const char *read_number(const char *text, uint64_t *number)
{
	if (!is_digit(*text))
		return NULL;
	for (*number = 0; is_digit(*text); text++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *text - '0', number))
			return NULL;
	return text;
}

/* Returns what follows the numbers, or NULL if there are none or one is too large. */
static const char *read_numbers(const char *text, struct version *version)
{
	text = read_number(text + (ascii_lower(*text) == 'v'), &version->numbers[0]);
	for (size_t i = 1;
	     text && *text == '.' && is_digit(text[1]) && i < COUNT_OF(version->numbers); i++)
		text = read_number(text + 1, &version->numbers[i]);
	return text;
}

/* A label has to fit into a spec and a file name. Without a '-' before it, it is held to less, so
 * that "1.2)" and the wildcard "1.x" do not pass for versions. */
static bool is_label(const char *rest)
{
	const char *label = rest + (strchr("-._~+", *rest) != NULL);
	for (const char *at = label; *at; at++) {
		const bool is_letter = ascii_lower(*at) >= 'a' && ascii_lower(*at) <= 'z';
		if (*rest == '-' ? (unsigned char)*at <= ' ' || strchr("\x7f/\\|<>=!,*?[#", *at)
		                 : !is_letter && !is_digit(*at) && !strchr("-._~+", *at))
			return false;
	}
	return *label && !ascii_same(rest, ".x", sizeof ".x");
}

/* So "1.0-b", "1.0b" and "1.0 b" are one version. A '+' stays part of its label. */
static const char *label_in(const char *rest)
{
	rest += *rest == '-' ? 1 : strspn(rest, "-._~ \t");
	return *rest ? rest : NULL;
}

bool version_parse(const char *text, struct version *version)
{
	struct version found = { 0 };
	*version = found;
	const char *rest = read_numbers(text, &found);
	if (!rest || (*rest && !is_label(rest)))
		return false;
	found.label = label_in(rest);
	*version = found;
	return true;
}

bool version_is_plain(const char *text)
{
	struct version version = { 0 };
	const char *rest = read_numbers(text, &version);
	return rest && (!*rest || (*rest == '-' && is_label(rest)));
}

bool version_parse_loosely(const char *text, struct version *version)
{
	static const char *const words[] = { "version", "ver", "v" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (ascii_same(text, words[i], strlen(words[i])))
			text += strlen(words[i]) + strspn(text + strlen(words[i]), ". ");
	struct version found = { 0 };
	*version = found;
	const char *rest = read_numbers(text, &found);
	if (!rest)
		return false;
	found.label = label_in(rest);
	*version = found;
	return true;
}

static int compare_numbers(const struct version *a, const struct version *b)
{
	for (size_t i = 0; i < COUNT_OF(a->numbers); i++)
		if (a->numbers[i] != b->numbers[i])
			return a->numbers[i] < b->numbers[i] ? -1 : 1;
	return 0;
}

/* Compares two runs of digits of any length, and steps past them. */
static int compare_digits(const char **a, const char **b)
{
	const char *left = *a + strspn(*a, "0"), *right = *b + strspn(*b, "0");
	const size_t left_length = strspn(left, "0123456789");
	const size_t right_length = strspn(right, "0123456789");
	*a = left + left_length;
	*b = right + right_length;
	if (left_length != right_length)
		return left_length < right_length ? -1 : 1;
	return memcmp(left, right, left_length);
}

static int compare_labels(const char *a, const char *b)
{
	int order = 0;
	while (order == 0 && *a && *b) {
		if (is_digit(*a) && is_digit(*b))
			order = compare_digits(&a, &b);
		else
			order = (unsigned char)ascii_lower(*a++) - (unsigned char)ascii_lower(*b++);
	}
	return order ? order : (*a != '\0') - (*b != '\0');
}

int version_compare(const struct version *a, const struct version *b)
{
	const int order = compare_numbers(a, b);
	if (order)
		return order;
	return a->label && b->label ? compare_labels(a->label, b->label) : !a->label - !b->label;
}

int version_compare_to_bound(const struct version *version, const struct version *bound)
{
	return bound->label ? version_compare(version, bound) : compare_numbers(version, bound);
}
