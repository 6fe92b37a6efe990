#include "daemon/inspect/check/checker.h"

#include "daemon/support/repeats.h"

#include <stdlib.h>
#include <string.h>

/* A finding is one line, as editors and CI annotations expect. Other parts' messages go on over
 * indented lines. */
static const char *one_line(struct arena *arena, const char *message)
{
	char *line = arena_text(arena, message), *out = line;
	for (const char *in = message; *in;) {
		if (strncmp(in, "\n  ", 3) == 0) {
			out = stpcpy(out, out > line && out[-1] == ':' ? " " : "; ");
			in += 1 + strspn(in + 1, " ");
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
	return line;
}

static void add(struct arena *arena, finding_list *findings, const char *folder,
                struct origin origin, unsigned flags, const char *message)
{
	LIST_ADD(arena, findings,
	         (struct finding){ origin_text(arena, folder, (struct origin){ origin.file, 0 }),
	                           origin.line, flags & FINDING_ERROR, flags & FINDING_UNMET,
	                           one_line(arena, message), flags & FINDING_CLUTTER });
}

void checker_add(struct checker *checker, const struct pack *pack, struct origin origin,
                 unsigned flags, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(checker->arena, format, arguments);
	va_end(arguments);
	add(checker->arena, checker->findings, pack->site.path, origin, flags, message);
}

void findings_add_problems(struct arena *arena, finding_list *findings, const char *folder,
                           const problem_list *problems)
{
	LIST_EACH (problem, problems)
		add(arena, findings, folder, problem->origin,
		    problem->severity == SEVERITY_ERROR ? FINDING_ERROR : FINDING_WARNING,
		    problem->message);
}

void findings_add_text(struct arena *arena, finding_list *findings, const char *text,
                       const char *file, bool error)
{
	const char *end = *text == '/' ? strstr(text, ": ") : NULL;
	unsigned line = 0;
	if (end) {
		char *place = arena_slice(arena, text, (size_t)(end - text));
		char *colon = strrchr(place, ':');
		if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
			line = (unsigned)strtoul(colon + 1, NULL, 10);
			*colon = '\0';
		}
		file = place;
		text = end + strlen(": ");
	}
	add(arena, findings, file, (struct origin){ "", line },
	    error ? FINDING_ERROR : FINDING_WARNING, text);
}

static int compare_findings(const void *a, const void *b)
{
	const struct finding *x = a, *y = b;
	int order = strcmp(x->file, y->file);
	if (!order)
		order = (x->line > y->line) - (x->line < y->line);
	if (!order)
		order = y->error - x->error;
	return order ? order : strcmp(x->message, y->message);
}

void findings_sort(finding_list *findings)
{
	LIST_SORT(findings, compare_findings);
	size_t kept = 0;
	LIST_EACH (finding, findings)
		if (kept == 0 || compare_findings(&findings->at[kept - 1], finding) != 0)
			findings->at[kept++] = *finding;
	findings->count = kept;
}

void findings_fold(struct arena *arena, finding_list *findings)
{
	text_list kinds = { 0 };
	LIST_EACH (finding, findings)
		if (!finding->error)
			LIST_ADD(arena, &kinds, message_kind(arena, finding->message));
	const size_t *counts = repeat_counts(arena, &kinds, FOLD_MANY);
	size_t kept = 0;
	LIST_EACH (finding, findings) {
		const size_t count = finding->error ? 1 : *counts++;
		finding->message = repeat_text(arena, finding->message, count);
		if (count)
			findings->at[kept++] = *finding;
	}
	findings->count = kept;
}

const char *finding_text(struct arena *arena, const struct finding *finding)
{
	return arena_printf(arena, "%s: %s: %s",
	                    origin_text(arena, finding->file, (struct origin){ "", finding->line }),
	                    finding->error ? "error" : "warning", finding->message);
}
