/* A state as text: a line for each fact, with tabs between its fields.
 *
 *   pack ID VERSION SOURCE                 starts a member
 *   disabled                               says that it is
 *   want SPEC                              starts one of its wants
 *   with ID | without ID | no-recommends   belongs to that want
 *   requires | recommends | extras N SPEC  a need of the Nth member, from 1
 */
#include "daemon/order/state/state.h"

enum { MOST_FIELDS = 4 };

static const char special[] = "\\\t\n\r", escaped[] = "\\tnr";

static void write_field(struct buffer *out, const char *text)
{
	buffer_add(out, "\t", 1);
	for (;;) {
		const size_t plain = strcspn(text, special);
		buffer_add(out, text, plain);
		if (!text[plain])
			return;
		const char pair[] = { '\\', escaped[strchr(special, text[plain]) - special] };
		buffer_add(out, pair, sizeof pair);
		text += plain + 1;
	}
}

static void write_line(struct buffer *out, const char *key, const char *text)
{
	buffer_add_text(out, key);
	write_field(out, text);
	buffer_add(out, "\n", 1);
}

/* Without printf, which would take most of the time of a save. */
static void write_need(struct buffer *out, const struct need *need)
{
	char digits[16], *first = digits + sizeof digits;
	for (uint32_t number = need->member + 1; number; number /= 10)
		*--first = (char)('0' + number % 10);
	*--first = '\t';
	buffer_add_text(out, rule_key(need->kind));
	buffer_add(out, first, (size_t)(digits + sizeof digits - first));
	write_line(out, "", need->spec);
}

void state_write(const struct state *state, struct buffer *out)
{
	LIST_EACH (member, &state->members) {
		buffer_add_text(out, "pack");
		write_field(out, member->id.text);
		write_field(out, member->version);
		write_line(out, "", member->source);
		if (member->disabled)
			buffer_add_text(out, "disabled\n");
		LIST_EACH (want, &member->wants) {
			write_line(out, "want", want->spec);
			LIST_EACH (id, &want->with)
				write_line(out, "with", *id);
			LIST_EACH (id, &want->without)
				write_line(out, "without", *id);
			if (want->no_recommends)
				buffer_add_text(out, "no-recommends\n");
		}
		LIST_EACH (need, &member->needs)
			write_need(out, need);
	}
}

struct reader {
	struct arena *arena;
	struct state *state;
	struct map ids;
	const char *fields[MOST_FIELDS];
	size_t count;
};

/* Splits and unescapes `line` in place. These functions return what is wrong, or NULL. */
static const char *split_fields(struct reader *reader, char *line)
{
	char *to = line;
	reader->fields[0] = line;
	reader->count = 1;
	for (const char *from = line; *from; from++) {
		if (*from == '\t') {
			if (reader->count == MOST_FIELDS)
				return "has too many fields";
			*to++ = '\0';
			reader->fields[reader->count++] = to;
		} else if (*from == '\\') {
			const char *letter = *++from ? strchr(escaped, *from) : NULL;
			if (!letter)
				return "has a stray backslash";
			*to++ = special[letter - escaped];
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return NULL;
}

static bool line_is(const struct reader *reader, const char *key, size_t count)
{
	return reader->count == count && strcmp(reader->fields[0], key) == 0;
}

static const char *read_member(struct reader *reader)
{
	if (name_fault(reader->fields[1]))
		return "has a bad id";
	const struct name id = name_of(reader->arena, reader->fields[1]);
	if (!map_add(reader->arena, &reader->ids, id.key))
		return "repeats an id";
	LIST_ADD(reader->arena, &reader->state->members,
	         (struct member){
			 .id = id, .version = reader->fields[2], .source = reader->fields[3] });
	return NULL;
}

static const char *read_need(struct reader *reader, struct member *member, enum rule_kind kind)
{
	const char *digits = reader->fields[1];
	const size_t length = strspn(digits, "0123456789");
	if (!length || length > 9 || digits[length] || *digits == '0')
		return "has a bad number";
	uint32_t number = 0;
	for (; *digits; digits++)
		number = number * 10 + (uint32_t)(*digits - '0');
	LIST_ADD(reader->arena, &member->needs,
	         (struct need){ kind, reader->fields[2], number - 1 });
	return NULL;
}

static const char *read_choice(struct reader *reader, struct want *want)
{
	if (line_is(reader, "with", 2))
		LIST_ADD(reader->arena, &want->with, reader->fields[1]);
	else if (line_is(reader, "without", 2))
		LIST_ADD(reader->arena, &want->without, reader->fields[1]);
	else if (line_is(reader, "no-recommends", 1))
		want->no_recommends = true;
	else
		return "is not understood";
	return NULL;
}

static const char *read_line(struct reader *reader, char *line)
{
	const char *fault = split_fields(reader, line);
	if (fault)
		return fault;
	if (line_is(reader, "pack", 4))
		return read_member(reader);
	if (!reader->state->members.count)
		return "comes before any pack";
	struct member *member = &reader->state->members.at[reader->state->members.count - 1];
	for (enum rule_kind kind = RULE_REQUIRES; kind <= RULE_EXTRAS; kind++)
		if (line_is(reader, rule_key(kind), 3))
			return read_need(reader, member, kind);
	if (line_is(reader, "disabled", 1)) {
		member->disabled = true;
		return NULL;
	}
	if (line_is(reader, "want", 2)) {
		LIST_ADD(reader->arena, &member->wants, (struct want){ .spec = reader->fields[1] });
		return NULL;
	}
	return member->wants.count ? read_choice(reader, &member->wants.at[member->wants.count - 1])
	                           : "is not understood";
}

static bool check_needs(const struct state *state, struct report *report)
{
	LIST_EACH (member, &state->members)
		LIST_EACH (need, &member->needs)
			if (need->member >= state->members.count ||
			    &state->members.at[need->member] == member)
				return report_fail(report, PACK_ERROR_DAMAGED,
				                   "%s needs a pack that is not in the order",
				                   member->id.text);
	return true;
}

bool state_parse(const char *text, size_t size, struct state *state, struct report *report)
{
	*state = (struct state){ 0 };
	struct reader reader = { .arena = report->arena, .state = state };
	char *line = arena_slice(report->arena, text, size);
	const char *const end = line + size;
	for (size_t number = 1; line < end; number++) {
		char *line_end = strchr(line, '\n');
		if (line_end)
			*line_end = '\0';
		const char *fault = line_end ? read_line(&reader, line) : "is cut short";
		if (fault)
			return report_fail(report, PACK_ERROR_DAMAGED, "line %zu of the order %s",
			                   number, fault);
		line = line_end + 1;
	}
	return check_needs(state, report);
}
