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

static bool run_view(struct request *request)
{
	struct view_image table, order;
	if (!view_publish(request->engine->views, request->snapshot, &table, &order,
	                  &request->report))
		return false;
	json_integer(request->result, "table", (int64_t)table.serial);
	json_integer(request->result, "order", (int64_t)order.serial);
	if (table.serial != param_count(request, "table", 0))
		return attach(request, order.fd) && attach(request, table.fd);
	return order.serial == param_count(request, "order", 0) || attach(request, order.fd);
}

static const struct param params[] = {
	{ "table", PARAM_COUNT, false },
	{ "order", PARAM_COUNT, false },
	{ 0 },
};
const struct method method_view = { "view", LANE_VIEW, params, run_view };
