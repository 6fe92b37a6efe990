/* What changes the order: load, unload, disable, enable, move, upgrade, apply and undo. */
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

enum { MOST_IN_HISTORY = 20 };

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

/* The request as one would type it, for the history. */
static const char *command_of(const struct request *request)
{
	struct buffer *command = arena_buffer(request->arena);
	buffer_add_text(command, request->method->name);
	for (const struct param *param = request->method->params; param->name; param++)
		if (param_given(request, param->name))
			add_param(command, request, param, param == request->method->params);
	return buffer_text(command);
}

static struct change *change_for(const struct request *request, const char *command)
{
	request->change->command = command;
	request->change->dry_run = param_flag(request, "dry_run");
	return request->change;
}

static bool run_load(struct request *request)
{
	const struct load_request load = {
		.specs = param_texts(request, "specs"),
		.choices = { .with = param_texts(request, "with"),
		             .without = param_texts(request, "without"),
		             .no_recommends = param_flag(request, "no_recommends") },
		.replace = param_flag(request, "replace"),
		.before = param_text(request, "before"),
		.after = param_text(request, "after"),
	};
	return change_load(change_for(request, command_of(request)), &load) &&
	       describe_steps(request);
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
	const struct unload_request unload = { .ids = param_texts(request, "ids"),
		                               .all = param_flag(request, "all"),
		                               .cascade = param_flag(request, "cascade"),
		                               .keep_deps = param_flag(request, "keep_deps") };
	return change_unload(change_for(request, command_of(request)), &unload) &&
	       describe_steps(request);
}

static const struct param unload_params[] = {
	{ "ids", PARAM_TEXTS, false },    { "all", PARAM_FLAG, false },
	{ "cascade", PARAM_FLAG, false }, { "keep_deps", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false }, { 0 },
};

const struct method method_unload = { "unload", LANE_CHANGE, unload_params, run_unload };

static struct toggle_request toggle_of(const struct request *request)
{
	return (struct toggle_request){ param_texts(request, "ids"),
		                        param_flag(request, "cascade") };
}

static bool run_disable(struct request *request)
{
	const struct toggle_request toggle = toggle_of(request);
	return change_disable(change_for(request, command_of(request)), &toggle) &&
	       describe_steps(request);
}

static bool run_enable(struct request *request)
{
	const struct toggle_request toggle = toggle_of(request);
	return change_enable(change_for(request, command_of(request)), &toggle) &&
	       describe_steps(request);
}

static const struct param toggle_params[] = {
	{ "ids", PARAM_TEXTS, true },
	{ "cascade", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_disable = { "disable", LANE_CHANGE, toggle_params, run_disable };
const struct method method_enable = { "enable", LANE_CHANGE, toggle_params, run_enable };

static bool run_move(struct request *request)
{
	const char *before = param_text(request, "before"), *after = param_text(request, "after");
	const bool first = param_flag(request, "first"), last = param_flag(request, "last");
	if ((before != NULL) + (after != NULL) + first + last != 1)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "move takes exactly one destination\n"
		                   "  try: --before ID, --after ID, --first or --last");
	struct move_request move = { param_text(request, "id"), first ? MOVE_FIRST : MOVE_LAST,
		                     before ? before : after };
	if (move.other)
		move.to = before ? MOVE_BEFORE : MOVE_AFTER;
	return change_move(change_for(request, command_of(request)), &move) &&
	       describe_steps(request);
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

static bool run_upgrade(struct request *request)
{
	const struct upgrade_request upgrade = { param_texts(request, "specs"),
		                                 param_texts(request, "skip") };
	const char *command =
		arena_printf(request->arena, "upgrade%s%s", upgrade.ids.count ? " " : "",
	                     texts_join(request->arena, &upgrade.ids, " ", MOST_IN_HISTORY));
	return change_upgrade(change_for(request, command), &upgrade) && describe_steps(request);
}

static const struct param upgrade_params[] = { { "specs", PARAM_TEXTS, false },
	                                       { "skip", PARAM_TEXTS, false },
	                                       { "dry_run", PARAM_FLAG, false },
	                                       { 0 } };

const struct method method_upgrade = { "upgrade", LANE_CHANGE, upgrade_params, run_upgrade };

static bool run_apply(struct request *request)
{
	struct list_file list;
	if (!param_list(request, "list", &list))
		return false;
	struct change *change =
		change_for(request, arena_printf(request->arena, "apply %s", list.name));
	if (!param_flag(request, "check"))
		return change_apply(change, &list) && describe_steps(request);
	request->gives_order = true;
	if (!change_compare(change, &list))
		return false;
	describe_steps(request);
	json_bool(request->result, "ok", change->steps.count == 0);
	return true;
}

static const struct param apply_params[] = {
	{ "list", PARAM_FILE, true },
	{ "check", PARAM_FLAG, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_apply = { "apply", LANE_CHANGE, apply_params, run_apply };

static bool run_undo(struct request *request)
{
	const uint64_t count = param_count(request, "count", 1);
	if (!count)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "undo takes back at least 1 change\n  try: packctl history");
	const char *command =
		count == 1 ? "undo" : arena_printf(request->arena, "undo %ju", (uintmax_t)count);
	return change_undo(change_for(request, command), count) && describe_steps(request);
}

static const struct param undo_params[] = { { "dry_run", PARAM_FLAG, false },
	                                    { "count", PARAM_COUNT, false },
	                                    { 0 } };

const struct method method_undo = { "undo", LANE_CHANGE, undo_params, run_undo };
