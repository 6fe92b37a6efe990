#include "daemon/order/advice.h"

/* About a million steps of search. */
enum { POLLS_OF_A_TRIAL = 16 };

struct trial {
	struct report report;
	unsigned polls;
};

static bool is_within_budget(void *context, const char *task, uint64_t done, uint64_t total)
{
	(void)task;
	(void)done;
	(void)total;
	return ++((struct trial *)context)->polls <= POLLS_OF_A_TRIAL;
}

static void trial_start(struct trial *trial, struct arena *arena)
{
	*trial = (struct trial){ .report = { .arena = arena_child(arena),
		                             .progress = is_within_budget,
		                             .context = trial } };
}

/* `saved` is the outcome, or NULL. Gives the refusal, or NULL. */
static const char *trial_finish(struct trial *trial, struct arena *arena,
                                const struct situation *now, const struct state *saved)
{
	struct state order;
	const bool works =
		saved && (!now->holds.count || resolve_holds(now->catalog, saved, &now->holds,
	                                                     now->order, &order, &trial->report));
	const char *refusal = works || trial->polls > POLLS_OF_A_TRIAL
	                              ? NULL
	                              : arena_printf(arena, "%s", trial->report.message);
	arena_free(trial->report.arena);
	return refusal;
}

const char *load_refusal(struct arena *arena, const struct situation *now,
                         const struct load_request *request)
{
	struct trial trial;
	struct state saved;
	trial_start(&trial, arena);
	struct load_request tried = *request;
	tried.without_advice = true;
	const bool solved = resolve_load(now, &tried, &saved, &trial.report);
	return trial_finish(&trial, arena, now, solved ? &saved : NULL);
}

const char *load_command(struct arena *arena, const struct situation *now, const char *spec,
                         const char **refusal)
{
	struct load_request request = { .specs = { &spec, 1, 1 } };
	*refusal = load_refusal(arena, now, &request);
	if (*refusal) {
		request.replace = true;
		*refusal = load_refusal(arena, now, &request);
	}
	return *refusal
	               ? NULL
	               : arena_printf(arena, "packctl load %s%s",
	                              request.replace ? "--replace " : "", shell_word(arena, spec));
}

const char *advise_load(struct arena *arena, const struct situation *now, const char *spec)
{
	const char *refusal, *command = load_command(arena, now, spec, &refusal);
	return command ? arena_printf(arena, "\n  try: %s", command)
	               : arena_printf(arena, "\n  %s", refusal);
}

const char *advise_move_last(struct arena *arena, const struct situation *now, const char *id)
{
	struct trial trial;
	struct state saved;
	trial_start(&trial, arena);
	const struct move_request request = { .id = id, .to = MOVE_LAST };
	const bool moved = resolve_move(now, &request, &saved, &trial.report);
	return trial_finish(&trial, arena, now, moved ? &saved : NULL)
	               ? ""
	               : arena_printf(arena, "\n  try: packctl move %s --last",
	                              shell_word(arena, id));
}
