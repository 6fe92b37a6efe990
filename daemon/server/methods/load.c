/* The commands that change the order: load, unload, move and apply. */
#include "daemon/engine/change.h"
#include "daemon/order/resolve/resolve.h"
#include "daemon/server/methods/list_param.h"
#include "daemon/server/methods/methods.h"

enum { MOST_IN_HISTORY = 20 };

static struct situation situation_of(const struct request *request)
{
	const struct snapshot *snapshot = request->snapshot;
	return (struct situation){ snapshot->catalog, &snapshot->saved, &snapshot->order,
		                   snapshot->holdings.holds };
}

static void add_param(struct buffer *command, const struct request *request,
                      const struct param *param, bool is_operand)
{
	const char *flag = "";
	if (!is_operand) {
		char *spelled = arena_printf(request->arena, " --%s", param->name);
		for (char *gap = spelled; (gap = strchr(gap, '_'));)
			*gap = '-';
		flag = spelled;
	}
	if (param->type == PARAM_FLAG) {
		buffer_add_text(command, param_flag(request, param->name) ? flag : "");
	} else if (param->type == PARAM_TEXT) {
		buffer_printf(command, "%s %s", flag, param_text(request, param->name));
	} else {
		const text_list texts = param_texts(request, param->name);
		if (texts.count)
			buffer_printf(command, "%s %s", flag,
			              texts_join(request->arena, &texts,
			                         arena_printf(request->arena, "%s ", flag),
			                         MOST_IN_HISTORY));
	}
}

/* Commits under the request as one would type it, for the history. */
static bool commit(struct request *request, const struct state *next)
{
	struct buffer *command = arena_buffer(request->arena);
	buffer_add_text(command, request->method->name);
	for (const struct param *param = request->method->params; param->name; param++)
		if (param_given(request, param->name))
			add_param(command, request, param, param == request->method->params);
	return change_commit(request, next, buffer_text(command));
}

static bool run_load(struct request *request)
{
	const struct situation now = situation_of(request);
	const struct load_request load = {
		.specs = param_texts(request, "specs"),
		.choices = { .with = param_texts(request, "with"),
		             .without = param_texts(request, "without"),
		             .no_recommends = param_flag(request, "no_recommends") },
		.replace = param_flag(request, "replace"),
		.before = param_text(request, "before"),
		.after = param_text(request, "after"),
	};
	struct state next;
	return resolve_load(&now, &load, &next, &request->report) && commit(request, &next);
}

static const struct param load_params[] = {
	{ "specs", PARAM_TEXTS, true },
	{ "with", PARAM_TEXTS, false },
	{ "without", PARAM_TEXTS, false },
	{ "no_recommends", PARAM_FLAG, false },
	{ "replace", PARAM_FLAG, false },
	{ "before", PARAM_TEXT, false },
	{ "after", PARAM_TEXT, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_load = { "load", LANE_CHANGE, load_params, run_load };

static bool run_unload(struct request *request)
{
	const struct situation now = situation_of(request);
	const struct unload_request unload = { .ids = param_texts(request, "ids"),
		                               .all = param_flag(request, "all"),
		                               .cascade = param_flag(request, "cascade"),
		                               .keep_deps = param_flag(request, "keep_deps") };
	struct state next;
	return resolve_unload(&now, &unload, &next, &request->report) && commit(request, &next);
}

static const struct param unload_params[] = {
	{ "ids", PARAM_TEXTS, false },    { "all", PARAM_FLAG, false },
	{ "cascade", PARAM_FLAG, false }, { "keep_deps", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false }, { 0 },
};

const struct method method_unload = { "unload", LANE_CHANGE, unload_params, run_unload };

static bool run_move(struct request *request)
{
	const char *before = param_text(request, "before"), *after = param_text(request, "after");
	const bool first = param_flag(request, "first"), last = param_flag(request, "last");
	if ((before != NULL) + (after != NULL) + first + last != 1)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "move takes exactly one destination\n"
		                   "  try: --before ID, --after ID, --first or --last");
	const struct situation now = situation_of(request);
	struct move_request move = { param_text(request, "id"), first ? MOVE_FIRST : MOVE_LAST,
		                     before ? before : after };
	if (move.other)
		move.to = before ? MOVE_BEFORE : MOVE_AFTER;
	struct state next;
	return resolve_move(&now, &move, &next, &request->report) && commit(request, &next);
}

static const struct param move_params[] = {
	{ "id", PARAM_TEXT, true },
	{ "before", PARAM_TEXT, false },
	{ "after", PARAM_TEXT, false },
	{ "first", PARAM_FLAG, false },
	{ "last", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_move = { "move", LANE_CHANGE, move_params, run_move };

static bool run_apply(struct request *request)
{
	const struct snapshot *snapshot = request->snapshot;
	struct state next;
	struct list_file list;
	const bool only_checks = param_flag(request, "check");
	if (!param_list(request, "list", &list))
		return false;
	if (!list_state(request, &list, &snapshot->order, &next)) {
		/* What cannot be loaded is not what is loaded, and that was the question. */
		if (only_checks && request->report.code == PACK_ERROR_REFUSED)
			request->report.code = PACK_ERROR_NOT_FOUND;
		return false;
	}
	if (only_checks) {
		const size_t changes = change_describe(request, &snapshot->saved, &next);
		json_bool(request->result, "ok", changes == 0);
		return true;
	}
	return change_commit(request, &next, arena_printf(request->arena, "apply %s", list.name));
}

static const struct param apply_params[] = {
	{ "list", PARAM_FILE, true },
	{ "check", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_apply = { "apply", LANE_CHANGE, apply_params, run_apply };
