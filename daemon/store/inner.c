#include "daemon/store/inner.h"

struct report *inner_open(struct report *outer)
{
	struct arena *arena = arena_child(outer->arena);
	struct report *inner = NEW(outer->arena, struct report);
	*inner = (struct report){ arena, .progress = outer->progress, .context = outer->context };
	return inner;
}

bool inner_end(struct report *inner, struct report *outer, bool ok)
{
	LIST_EACH (notice, &inner->notices)
		report_notice(outer, "%s", *notice);
	if (!ok && inner->message)
		report_format(outer, inner->code, "%s", inner->message);
	inner->message = NULL;
	inner->notices = (text_list){ 0 };
	arena_reset(inner->arena);
	return ok;
}
