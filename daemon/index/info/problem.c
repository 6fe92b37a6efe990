#include "daemon/index/info/problem.h"

void problem_add(struct arena *arena, problem_list *problems, enum severity severity,
                 struct origin origin, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	origin.file = arena_text(arena, origin.file);
	LIST_ADD(arena, problems, (struct problem){ severity, origin, message });
}

const struct problem *problems_error(const problem_list *problems)
{
	LIST_EACH (problem, problems)
		if (problem->severity == SEVERITY_ERROR)
			return problem;
	return NULL;
}

const char *origin_text(struct arena *arena, const char *folder, struct origin origin)
{
	const char *path = *origin.file == '/' ? origin.file
	                   : *origin.file      ? arena_path(arena, folder, origin.file)
	                                       : folder;
	return origin.line ? arena_printf(arena, "%s:%u", path, origin.line) : path;
}

const char *problem_text(struct arena *arena, const char *folder, const struct problem *problem)
{
	return arena_printf(arena, "%s: %s", origin_text(arena, folder, problem->origin),
	                    problem->message);
}
