#include "cli/support/nearest.h"

#include "cli/support/text.h"
#include "libpack/common/edit_distance.h"

#include <string.h>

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
	const size_t distance = edit_distance_any_case(typed, meant, most);
	if (distance <= most)
		nearest_add(nearest, known, distance);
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
