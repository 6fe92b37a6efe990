#include "daemon/support/subreport.h"

struct report *subreport_open(struct report *outer)
{
	struct arena *arena = arena_child(outer->arena);
	struct report *sub = NEW(outer->arena, struct report);
	*sub = report_for_thread(outer, arena);
	return sub;
}

bool subreport_merge(struct report *sub, struct report *outer, bool ok)
{
	LIST_EACH (notice, &sub->notices)
		report_notice(outer, "%s", *notice);
	if (!ok && sub->message)
		report_format(outer, sub->code, "%s", sub->message);
	sub->message = NULL;
	sub->notices = (text_list){ 0 };
	arena_reset(sub->arena);
	return ok;
}
