#include "cli/nearest.h"

#include "cli/print/text.h"

#include <string.h>
#include <strings.h>

/* Whether `edits` slips lead from `a` to `b`: a letter added, lost, mistyped or swapped. */
static bool is_within(const char *a, const char *b, size_t edits)
{
	while (*a && strncasecmp(a, b, 1) == 0) {
		a++;
		b++;
	}
	if (!*a || !*b)
		return strlen(a) + strlen(b) <= edits;
	if (!edits--)
		return false;
	return is_within(a + 1, b, edits) || is_within(a, b + 1, edits) ||
	       is_within(a + 1, b + 1, edits) ||
	       (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, edits));
}

void nearest_add(struct nearest *nearest, const char *known, size_t distance)
{
	if (!nearest->count || distance < nearest->distance) {
		nearest->count = 0;
		nearest->distance = distance;
	}
	if (distance == nearest->distance && nearest->count < NEAREST_KEPT)
		nearest->best[nearest->count++] = known;
}

void nearest_offer(struct nearest *nearest, const char *known)
{
	const char *typed = nearest->word + strspn(nearest->word, "-");
	const char *meant = known + strspn(known, "-");
	const size_t length = strlen(typed), most = length > 4 ? 2 : 1;
	if (length > 1 && starts_with(meant, typed)) {
		nearest_add(nearest, known, 1);
		return;
	}
	for (size_t edits = 0; edits <= most; edits++) {
		if (is_within(typed, meant, edits)) {
			nearest_add(nearest, known, edits);
			return;
		}
	}
}

const char *nearest_question(const struct nearest *nearest)
{
	struct text *text = text_create();
	for (size_t i = 0; i < nearest->count; i++) {
		const bool last = i + 1 == nearest->count;
		text_add(text, !i ? "\n  did you mean " : last ? " or " : ", ");
		text_add(text, nearest->best[i]);
		text_add(text, last ? "?" : "");
	}
	return text->data;
}
