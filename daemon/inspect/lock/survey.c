#include "daemon/inspect/lock/survey.h"

#include "daemon/support/sha256.h"

#include <nettle/base16.h>
#include <string.h>

enum { DIGEST_DIGITS = BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) };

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
	if (survey->step.code == PACK_ERROR_MEMORY || survey->listing.starved)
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

static void hash_block(void *hash, const void *bytes, size_t size)
{
	sha256_update(hash, size, bytes);
}

static void finish_hash(struct sha256_ctx *hash, char digits[static DIGEST_DIGITS])
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	sha256_finish(hash, digest);
	base16_encode_update(digits, sizeof digest, digest);
}

/* It hashes what `sha256sum -z` prints for the files, by their folded paths. Folded, because a ZIP
 * and a file system may spell one name differently. */
const char *survey_hash(struct survey *survey, const struct pack *pack)
{
	if (!survey_open(survey, pack))
		return NULL;
	struct sha256_ctx whole;
	sha256_init(&whole);
	LIST_EACH (file, &survey->listing.files) {
		struct sha256_ctx part;
		char digits[DIGEST_DIGITS];
		sha256_init(&part);
		if (!survey_read(survey, file, hash_block, &part))
			return NULL;
		finish_hash(&part, digits);
		hash_block(&whole, digits, sizeof digits);
		hash_block(&whole, "  ", 2);
		hash_block(&whole, file->key, strlen(file->key) + 1);
	}
	char *digits = NEW_ARRAY(survey->report->arena, char, DIGEST_DIGITS + 1);
	finish_hash(&whole, digits);
	return digits;
}
