/* lock and verify. */
#include "daemon/server/methods/methods.h"

#include "daemon/inspect/lock/lock.h"
#include "daemon/server/methods/describe.h"

static bool run_lock(struct request *request)
{
	struct state state = request->snapshot->saved;
	struct list_file lock;
	if (param_given(request, "list") && !param_list_state(request, &state))
		return false;
	if (!lock_make(&state, &lock, &request->report))
		return false;
	request->gives_order = !param_given(request, "list");
	struct buffer *text = arena_buffer(request->arena);
	list_file_write(&lock, text);
	json_text(request->result, "text", buffer_text(text));
	json_integer(request->result, "packs", (int64_t)lock.lines.count);
	return true;
}

const struct method method_lock = {
	.name = "lock",
	.lane = LANE_JOB,
	.params = (const struct param[]){ { "list", PARAM_FILE, false }, { 0 } },
	.run = run_lock,
};

static bool run_verify(struct request *request)
{
	static const char *const differences[] = { [PIN_MISSING] = "missing",
		                                   [PIN_VERSION] = "version",
		                                   [PIN_CONTENTS] = "contents",
		                                   [PIN_INVALID] = "invalid" };
	struct list_file lock;
	if (!param_list(request, "lock", &lock))
		return false;
	if (!lock.is_lock)
		return report_fail(&request->report, PACK_ERROR_REFUSED,
		                   "%s is not a lock: it has no 'lock-format:' line\n"
		                   "  try: packctl lock -f %s, to make one of a list",
		                   lock.name, shell_word(request->arena, lock.name));
	const struct snapshot *snapshot = request->snapshot;
	const struct pin *pins =
		lock_pin(snapshot->catalog, &snapshot->saved, &lock, &request->report);
	if (!pins)
		return false;
	bool ok = true;
	json_array(request->result, "differences");
	for (size_t i = 0; i < lock.lines.count; i++) {
		if (pins[i].outcome == PIN_FOUND)
			continue;
		ok = false;
		json_object(request->result, NULL);
		json_text(request->result, "id", lock.lines.at[i].want.spec);
		json_text(request->result, "difference", differences[pins[i].outcome]);
		json_text(request->result, "message", pins[i].message);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	json_bool(request->result, "ok", ok);
	return true;
}

const struct method method_verify = {
	.name = "verify",
	.lane = LANE_JOB,
	.params = (const struct param[]){ { "lock", PARAM_FILE, true }, { 0 } },
	.run = run_verify,
};
