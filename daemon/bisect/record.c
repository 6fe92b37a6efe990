/* As text, with a space after each key:
 *
 *   bisect-format 1
 *   order NUMBER
 *   mode manual | automatic
 *   suspects SET
 *   good | bad | skip SET      one for each run
 *   step SET
 */
#include "daemon/bisect/record.h"

#include <inttypes.h>
#include <string.h>

enum { RECORD_FORMAT = 1, MOST_DIGITS = 19 };

const char *verdict_word(enum verdict verdict)
{
	static const char *const words[VERDICT_COUNT] = { "good", "bad", "skip" };
	return words[verdict];
}

size_t set_count(const char *set)
{
	size_t count = 0;
	for (; *set; set++)
		count += *set == '1';
	return count;
}

void bisect_record_write(const struct bisect_record *record, struct buffer *out)
{
	buffer_printf(out, "bisect-format %d\norder %" PRIu64 "\nmode %s\nsuspects %s\n",
	              RECORD_FORMAT, record->order_number,
	              record->is_automatic ? "automatic" : "manual", record->suspects);
	LIST_EACH (trial, &record->trials)
		buffer_printf(out, "%s %s\n", verdict_word(trial->verdict), trial->set);
	buffer_printf(out, "step %s\n", record->step);
}

/* If the next line has this key, passes it and gives its value. Else NULL. */
static const char *take_line(char **rest, const char *key)
{
	const size_t length = strlen(key);
	char *line = *rest, *end = strchr(line, '\n');
	if (!end || strncmp(line, key, length) != 0 || line[length] != ' ')
		return NULL;
	*end = '\0';
	*rest = end + 1;
	return line + length + 1;
}

static bool take_number(char **rest, const char *key, uint64_t *number)
{
	const char *digits = take_line(rest, key);
	const size_t length = digits ? strspn(digits, "0123456789") : 0;
	if (!length || length > MOST_DIGITS || digits[length])
		return false;
	*number = strtoumax(digits, NULL, 10);
	return true;
}

static bool is_subset(const char *set, const char *suspects)
{
	if (!set)
		return false;
	while (*suspects && (*set == '0' || (*set == '1' && *suspects == '1'))) {
		set++;
		suspects++;
	}
	return !*set && !*suspects;
}

static bool take_sets(struct arena *arena, char **rest, struct bisect_record *record)
{
	record->suspects = take_line(rest, "suspects");
	if (!is_subset(record->suspects, record->suspects) || !set_count(record->suspects))
		return false;
	while (!(record->step = take_line(rest, "step"))) {
		struct trial trial = { 0 };
		while (trial.verdict < VERDICT_COUNT &&
		       !(trial.set = take_line(rest, verdict_word(trial.verdict))))
			trial.verdict++;
		if (!is_subset(trial.set, record->suspects))
			return false;
		LIST_ADD(arena, &record->trials, trial);
	}
	return is_subset(record->step, record->suspects);
}

bool bisect_record_parse(const char *text, size_t size, struct bisect_record *record,
                         struct report *report)
{
	*record = (struct bisect_record){ 0 };
	char *rest = arena_slice(report->arena, size ? text : "", size);
	const char *const end = rest + size;
	uint64_t format = 0;
	if (take_number(&rest, "bisect-format", &format) && format > RECORD_FORMAT)
		return report_fail(report, PACK_ERROR_VERSION,
		                   "it has format %" PRIu64 ", and this packd knows only %d",
		                   format, RECORD_FORMAT);
	const char *mode = format && take_number(&rest, "order", &record->order_number)
	                           ? take_line(&rest, "mode")
	                           : NULL;
	record->is_automatic = same_text(mode, "automatic");
	return ((record->is_automatic || same_text(mode, "manual")) &&
	        take_sets(report->arena, &rest, record) && rest == end) ||
	       report_fail(report, PACK_ERROR_DAMAGED, "it is damaged");
}
