#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/core/signals.h"
#include "cli/run/preload.h"
#include "cli/run/program.h"
#include "cli/run/tree_source.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SKIP_STATUS = 125, MOST_NAMED = 8, LONGEST_TIMEOUT = 1000000 };

static const struct flag flag_timeout = {
	.name = "--timeout",
	.value = { .label = "SECONDS", .type = VALUE_TEXT },
	.help = "run: a program that lasts this long is ended, and counts as good",
};

/* ---- Printing ---- */

static bool has_outcome(const cJSON *result, const char *outcome)
{
	return strcmp(member_text(result, "outcome"), outcome) == 0;
}

static const char *some_of(const cJSON *ids)
{
	const char *text = "";
	int count = 0;
	const cJSON *id;
	cJSON_ArrayForEach (id, ids) {
		if (count++ == MOST_NAMED)
			return keep_printf("%s and %d more", text,
			                   cJSON_GetArraySize(ids) - MOST_NAMED);
		text = keep_printf("%s%s%s", text, *text ? ", " : "", cJSON_GetStringValue(id));
	}
	return text;
}

static const char *step_text(const cJSON *result)
{
	const unsigned long long left = member_count(result, "runs_left");
	return keep_printf("run %llu: %llu of %s loaded%s",
	                   (unsigned long long)member_count(result, "runs") + 1,
	                   (unsigned long long)member_count(result, "loaded"),
	                   counted(member_count(result, "packs"), "pack"),
	                   left > 1 ? keep_printf("; about %llu more to go", left - 1) : "");
}

static const char *found_text(const cJSON *result)
{
	static const char *const remarks[][2] = {
		{ "may_be_fewer", "a run with fewer of them was skipped, so fewer may do" },
		{ "erratic", "it also failed with less than it had passed with, so it may fail "
		             "only at times" },
		{ "other_cause", "there is a further cause: it fails with all the others too, so "
		                 "bisect again without this one" },
	};
	const cJSON *culprits = member(result, "culprits"),
		    *needed = member(result, "dependencies");
	const bool is_one = cJSON_GetArraySize(culprits) == 1;
	struct text *text = text_create();
	text_printf(text, "found in %s: it fails with %s%s",
	            counted(member_count(result, "runs"), "run"), some_of(culprits),
	            is_one ? "" : " together");
	if (cJSON_GetArraySize(needed))
		text_printf(text, "\n  loaded too, since %s: %s",
		            is_one ? "it requires them" : "they require them", some_of(needed));
	for (size_t i = 0; i < COUNT_OF(remarks); i++)
		if (cJSON_IsTrue(member(result, remarks[i][0])))
			text_printf(text, "\n  %s", remarks[i][1]);
	return text->data;
}

static const char *outcome_text(const cJSON *result)
{
	static const char *const texts[][2] = {
		{ "always-fails",
		  "it fails with nothing loaded, so no pack of the order is the cause" },
		{ "never-fails", "it passes with everything loaded, so there is nothing to find" },
		{ "flaky", "the same packs have both failed and passed, so the runs prove nothing\n"
		           "  use a test that tries several times, and is bad if any try fails" },
		{ "undecided", "too many runs were skipped to find the cause; the packs listed are "
		               "not ruled out" },
	};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (has_outcome(result, texts[i][0]))
			return texts[i][1];
	return found_text(result);
}

/* Standard output gets only the answer, so that a script can tell when there is one. */
static void print_bisect(const struct invocation *call, const cJSON *result)
{
	const bool is_run = call->program, is_dry = flag_value(call, &flag_dry_run);
	const cJSON *first = cJSON_GetArrayItem(member(result, "culprits"), 0);
	if (is_dry || !member(result, "outcome")) {
		print_rows(&(struct table_layout)LAYOUT_CHANGES(NULL), result);
	} else if (has_outcome(result, "testing")) {
		notice("%s\n  start the game, then say: packctl bisect good (or bad)",
		       step_text(result));
	} else {
		const char *fix =
			!is_run ? "\n  try: packctl bisect reset, which restores the order"
			: has_outcome(result, "found")
				? keep_printf("\n  try: packctl disable --cascade %s",
		                              keep_shell_word(cJSON_GetStringValue(first)))
				: "";
		notice("%s%s", outcome_text(result), fix);
		print_rows(&call->command->layout, result);
	}
}

/* ---- Running ---- */

static int64_t timeout_ms(const struct invocation *call)
{
	const char *text = flag_value(call, &flag_timeout);
	char *end = NULL;
	const double seconds = text ? strtod(text, &end) : 0;
	if (text && (*end || !(seconds >= 0.001 && seconds <= (double)LONGEST_TIMEOUT)))
		fail_for_usage(call->command,
		               keep_printf("--timeout needs a number of seconds, not '%s'", text));
	return (int64_t)(seconds * 1000);
}

/* `number` is that of the run which a verdict is for, or 0. */
static cJSON *call_bisect(pack_client *client, const char *action, uint64_t number)
{
	cJSON *params = object_with_text("action", action);
	put_count(params, "number", number);
	cJSON *result = session_call(client, "bisect", params);
	print_notices(member(result, "notices"));
	member_delete(result, "notices");
	return result;
}

/* Runs at the exit. `context` is the `owner`: the client if this command began the bisect and so
 * has to reset it, else NULL. */
static void restore_order(void *context)
{
	pack_client *const *client = context;
	if (*client)
		pack_call(*client, "bisect", "[\"reset\"]", NULL, NULL);
}

_Noreturn static void abort_bisect(pack_client **owner, const char *why, int status)
{
	if (*owner)
		call_bisect(*owner, "reset", 0);
	print_failure(PACK_ERROR_IO,
	              keep_printf("the bisect was given up: %s\n  %s", why,
	                          *owner ? "the order is as it was"
	                                 : "its earlier verdicts are kept\n"
	                                   "  try: packctl bisect reset, which restores the order"),
	              NULL);
	*owner = NULL;
	finish(status);
}

/* Returns the verdict, or ends packctl. */
static const char *try_step(const struct invocation *call, pack_client *client, pack_client **owner)
{
	const struct program_end end = program_try(call, client, timeout_ms(call));
	if (end.signal || (!end.timed_out && end.status == KILLED + SIGINT))
		abort_bisect(owner, "it was interrupted",
		             KILLED + (end.signal ? end.signal : SIGINT));
	if (end.timed_out) {
		notice("good: it was still running after %s s", flag_value(call, &flag_timeout));
		return "good";
	}
	if (end.status == CANNOT_EXECUTE || end.status == NO_SUCH_PROGRAM)
		abort_bisect(owner,
		             keep_printf("%s gave status %d, which means that it could not run",
		                         call->program[0], end.status),
		             STATUS_FAILED);
	const char *verdict = end.status == SKIP_STATUS ? "skip" : end.status ? "bad" : "good";
	notice("%s: its status was %d", verdict, end.status);
	return verdict;
}

static int run_automatically(const struct invocation *call, pack_client *client)
{
	/* From here on a signal is noted, and acted on between two steps. */
	signals_catch(interrupting_signals);
	pack_client **owner = keep(keep_array(1, sizeof(pack_client *)), restore_order);
	cJSON *result = call_bisect(client, "run", 0);
	/* Verdicts from before this command are not ours to throw away. */
	*owner = member_count(result, "runs") ? NULL : client;
	while (has_outcome(result, "testing")) {
		notice("%s", step_text(result));
		const char *verdict = try_step(call, client, owner);
		pack_client *const was_owner = *owner;
		*owner = NULL; /* if packd fails, the next `bisect run` goes on from here */
		result = call_bisect(client, verdict, member_count(result, "runs") + 1);
		*owner = was_owner;
	}
	*owner = NULL;
	if (!member(result, "outcome"))
		fail(PACK_ERROR_MEMORY,
		     "packd ran out of memory\n  try: the same again, which goes on");
	call_bisect(client, "reset", 0);
	member_delete(result, "changes");
	return print_result(call, result);
}

static int run_bisect(const struct invocation *call)
{
	const char *action = call->operands[0];
	const bool is_run = strcmp(action, "run") == 0;
	if (is_run != (call->program && *call->program))
		fail_for_usage(call->command,
		               is_run ? "bisect run needs a program, after --"
		                      : keep_printf("bisect %s takes no program", action));
	if (!is_run)
		action_check(call, &(struct action){ .name = action, .flags = { &flag_dry_run } });
	timeout_ms(call);
	if (!is_run || flag_value(call, &flag_dry_run))
		return run_plain(call);
	return run_automatically(call, session_open(call));
}

const struct command bisect_command = {
	.name = "bisect",
	.group = GROUP_ORDER,
	.summary = "find the packs that break a game",
	.details =
		"start loads half of the order. Try the game, and say good, bad or skip, until the "
		"culprits are printed; reset restores the order. run does all of that by a "
		"program's status: 0 is good, 125 skips, 126 and 127 give up, and any other is "
		"bad. Its arguments are as for packctl run. A game that runs without its mods may "
		"damage its saves, so use a copy of them.",
	.examples = { "bisect start", "bisect bad", "bisect reset",
	              "bisect run --timeout 20 -- ./game '{paths}'" },
	.operands = { { .label = "start|good|bad|skip|reset|run",
	                .type = VALUE_CHOICE,
	                .param = "action" } },
	.flags = { { &flag_timeout, NULL },
	           { &flag_base, "run: put a game's own data, in DIR, under {tree}" },
	           { &flag_physfs, NULL },
	           { &flag_dry_run, NULL } },
	.takes_program = true,
	.program_is_optional = true,
	.layout = { .rows = "culprits", .columns = { { "id", 0 } } },
	.print = print_bisect,
	.run = run_bisect,
};
