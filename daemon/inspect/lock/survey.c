#include "daemon/inspect/lock/survey.h"

struct survey survey_start(struct report *report, const char *task, size_t total)
{
	return (struct survey){ .report = report,
		                .step = { .arena = arena_child(report->arena) },
		                .cursor = archive_cursor_create(report->arena),
		                .task = task,
		                .total = total };
}

bool survey_fail(struct survey *survey)
{
	if (!survey->stopped)
		report_format(survey->report, survey->step.code, "%s", survey->step.message);
	survey->stopped = true;
	return false;
}

static bool carry_on(struct survey *survey)
{
	const uint64_t done = survey->done < survey->total ? survey->done : survey->total;
	survey->stopped = !report_progress(survey->report, survey->task, done, survey->total);
	return !survey->stopped;
}

/* A lack of memory or descriptors says nothing about the pack. */
static bool note_failure(struct survey *survey)
{
	if (survey->step.code == PACK_ERROR_MEMORY || survey->listing.lacked_resources)
		survey_fail(survey);
	return false;
}

bool survey_open(struct survey *survey, const struct pack *pack)
{
	arena_reset(survey->step.arena);
	survey->step = (struct report){ .arena = survey->step.arena };
	if (!carry_on(survey))
		return false;
	survey->done++;
	return listing_open_with(survey->cursor, pack, &survey->listing, &survey->step) ||
	       note_failure(survey);
}

struct relay {
	struct survey *survey;
	void (*sink)(void *context, const void *bytes, size_t size);
	void *context;
};

static bool relay_block(void *context, const void *bytes, size_t size)
{
	const struct relay *relay = context;
	if (relay->sink)
		relay->sink(relay->context, bytes, size);
	return carry_on(relay->survey);
}

bool survey_read(struct survey *survey, const struct listed_file *file,
                 void (*sink)(void *context, const void *bytes, size_t size), void *context)
{
	struct relay relay = { survey, sink, context };
	return listing_read(&survey->listing, file, relay_block, &relay, &survey->step) ||
	       note_failure(survey);
}
