#include "cli/clashes/summary.h"

#include "cli/clashes/compare.h"
#include "cli/print/progress.h"
#include "cli/print/shorten.h"
#include "libpack/os/clock.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum kind { KIND_FILE, KIND_ALIAS, KIND_ASSET, KINDS };
enum reason { IDENTICAL, IGNORED, HARMLESS, REASONS }; /* for leaving something out */
enum { MANY_PACKS = 5, MOST_SUGGESTED = 5 };

struct noun {
	const char *one, *many;
};

static const struct noun kind_nouns[KINDS] = { { "file", "files" },
	                                       { "alias", "aliases" },
	                                       { "asset", "assets" } };
static const struct noun reason_nouns[REASONS] = {
	{ "identical file", "identical files" },
	{ "ignored by packd.conf", "ignored by packd.conf" },
	{ "that the game reads from its own mod", "that the game reads from their own mods" },
};

/* One file or name of one pack. */
struct hidden {
	struct loaded_pack *winner, *loser;
	struct clash_file shown_file, hidden_file;
	enum kind kind;
};

struct common_name {
	const char *name;
	size_t packs;
};

struct summary {
	const struct clashes *clashes;
	const char *only;
	struct text *hidden; /* an array of struct hidden */
	uint64_t left_out[REASONS], lines;
	struct common_name common[MOST_SUGGESTED]; /* the most common first */
	struct shortener *shortener;
};

static void note_common(struct summary *summary, const char *name, size_t packs)
{
	size_t at = MOST_SUGGESTED - 1;
	if (packs < MANY_PACKS || packs <= summary->common[at].packs || strpbrk(name, "\"*?[\\"))
		return;
	for (; at && summary->common[at - 1].packs < packs; at--)
		summary->common[at] = summary->common[at - 1];
	summary->common[at] = (struct common_name){ keep_printf("%s", name), packs };
}

static bool add_clash(void *context, const char *name, const char *const *ids, size_t count)
{
	struct summary *summary = context;
	const struct clashes *clashes = summary->clashes;
	const char *winner = ids[count - 1], *only = summary->only;
	const bool is_ignored = clash_is_ignored(clashes, name);
	struct hidden hidden = { .winner = clashes_pack(clashes, winner),
		                 .shown_file = clash_file(clashes, name, winner),
		                 .kind = clash_is_file(name) ? KIND_FILE
		                         : strncasecmp(clash_name(name), "asset.", strlen("asset."))
		                                 ? KIND_ALIAS
		                                 : KIND_ASSET };
	size_t counted_packs = 1;
	for (size_t i = 0; i + 1 < count; i++) {
		if (only && strcmp(only, winner) != 0 && strcmp(only, ids[i]) != 0)
			continue;
		hidden.loser = clashes_pack(clashes, ids[i]);
		if (is_ignored || clash_is_harmless(hidden.loser, name)) {
			summary->left_out[is_ignored ? IGNORED : HARMLESS]++;
			continue;
		}
		hidden.hidden_file = clash_file(clashes, name, ids[i]);
		text_add_bytes(summary->hidden, &hidden, sizeof hidden);
		counted_packs++;
	}
	if (hidden.kind == KIND_FILE)
		note_common(summary, name, counted_packs);
	return true;
}

static int compare_pairs(const void *first, const void *second)
{
	const struct hidden *a = first, *b = second;
	if (a->winner != b->winner)
		return a->winner->place < b->winner->place ? -1 : 1;
	return (a->loser->place > b->loser->place) - (a->loser->place < b->loser->place);
}

/* "12 files", "2 files, 1 alias and 3 assets"; "" if there is nothing. */
static const char *counts_text(const uint64_t *counts, const struct noun *nouns, size_t length)
{
	const char *text = "", *separator = "";
	for (size_t i = length; i-- > 0;) {
		if (!counts[i])
			continue;
		text = keep_printf("%llu %s%s%s", (unsigned long long)counts[i],
		                   counts[i] == 1 ? nouns[i].one : nouns[i].many, separator, text);
		separator = *separator ? ", " : " and ";
	}
	return text;
}

/* Each id has half of the room, and what the other does not need. */
static void print_pair(struct summary *summary, const struct hidden *pair, const char *what)
{
	const char *winner = escaped(pair->winner->id), *loser = escaped(pair->loser->id);
	const char *middle = keep_printf(" hides %s of ", what);
	const size_t width = terminal_width(STDOUT_FILENO);
	const size_t room = width > strlen(middle) ? width - strlen(middle) : 0;
	winner = shortened(summary->shortener, winner,
	                   width_of(loser) < room / 2 ? room - width_of(loser) : room / 2);
	const size_t rest = room > width_of(winner) ? room - width_of(winner) : 0;
	text_add_styled(out, BOLD, winner);
	text_add(out, middle);
	text_add(out, shortened(summary->shortener, loser, rest));
	text_add(out, "\n");
	summary->lines++;
}

static struct shortener *shortener_of(const struct clashes *clashes)
{
	const char **ids = keep_array(clashes->pack_count, sizeof *ids);
	for (size_t i = 0; i < clashes->pack_count; i++)
		ids[i] = escaped(clashes->packs[i].id);
	return shortener_create(ids, clashes->pack_count);
}

/* Files are compared only once they are sorted, so that reads stay within two packs at a time. */
static void print_pairs(struct summary *summary)
{
	struct hidden *all = (void *)summary->hidden->data;
	const size_t count = summary->hidden->length / sizeof *all;
	qsort(all, count, sizeof *all, compare_pairs);
	const int64_t start_ms = clock_ms();
	for (size_t first = 0, i = 0; first < count; first = i) {
		uint64_t counts[KINDS] = { 0 };
		for (; i < count && compare_pairs(&all[first], &all[i]) == 0; i++) {
			if (progress_is_due(start_ms))
				progress_show(NULL, "comparing files", i, count);
			if (files_are_identical(summary->clashes->view, all[i].shown_file,
			                        all[i].hidden_file))
				summary->left_out[IDENTICAL]++;
			else
				counts[all[i].kind]++;
		}
		all[first].loser->loses += counts[KIND_FILE];
		const char *what = counts_text(counts, kind_nouns, KINDS);
		if (*what)
			print_pair(summary, &all[first], what);
	}
}

static void report_left_out(const struct summary *summary)
{
	const char *left_out = counts_text(summary->left_out, reason_nouns, REASONS);
	if (!summary->lines)
		remark(*left_out ? "nothing that matters is overridden" : "nothing is overridden");
	if (*left_out)
		remark(keep_printf("left out: %s; --files lists all", left_out));
}

static void suggest_ignoring(const struct summary *summary)
{
	struct text *names = text_create();
	for (size_t i = 0; i < MOST_SUGGESTED && summary->common[i].name; i++)
		text_printf(names, "%s\"%s\"", i ? ", " : "", summary->common[i].name);
	if (names->length && summary->lines >= terminal_height(STDOUT_FILENO))
		notice("many packs have the same file names; to leave those out, %s in "
		       "packd.conf:\n"
		       "  ignore <%s>",
		       summary->clashes->ignore.count ? "add these to the list" : "put this",
		       names->data);
}

void print_clash_summary(const struct clashes *clashes, const char *only)
{
	struct summary summary = { .clashes = clashes,
		                   .only = only,
		                   .hidden = text_create(),
		                   .shortener = shortener_of(clashes) };
	pack_error error;
	const bool ok = pack_overrides(clashes->view, add_clash, &summary, &error);
	print_pairs(&summary);
	if (!ok)
		fail_with(&error);
	report_left_out(&summary);
	suggest_ignoring(&summary);
}
