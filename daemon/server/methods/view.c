#include "daemon/publish/view/publisher.h"

#include "daemon/server/methods/methods.h"
#include "daemon/server/server.h"

#include <fcntl.h>

static bool attach(struct request *request, int fd)
{
	struct call *call = request->call;
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return report_errno(&request->report, "cannot send the view");
	call->fds[call->fd_count++] = copy;
	return true;
}

/* A client that names no changes gets a table that needs none. */
static bool run_view(struct request *request)
{
	struct view_image table, order, changes = { -1, 0 };
	const bool takes_changes = param_given(request, "changes");
	if (!view_publish(request->engine->views, request->snapshot, &table, &order,
	                  takes_changes ? &changes : NULL, &request->report))
		return false;
	json_integer(request->result, "table", (int64_t)table.serial);
	json_integer(request->result, "order", (int64_t)order.serial);
	if (takes_changes)
		json_integer(request->result, "changes", (int64_t)changes.serial);
	const bool new_table = table.serial != param_count(request, "table", 0);
	const bool new_order = new_table || order.serial != param_count(request, "order", 0);
	const bool new_changes = new_order || changes.serial != param_count(request, "changes", 0);
	return (!new_order || attach(request, order.fd)) &&
	       (!new_table || attach(request, table.fd)) &&
	       (!new_changes || !changes.serial || attach(request, changes.fd));
}

static const struct param params[] = {
	{ "table", PARAM_COUNT, false },
	{ "order", PARAM_COUNT, false },
	{ "changes", PARAM_COUNT, false },
	{ 0 },
};
const struct method method_view = { "view", LANE_VIEW, params, run_view };
