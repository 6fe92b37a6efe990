#include "daemon/order/resolve/lack.h"

#include "daemon/order/resolve/wording.h"

static struct lack lack_of_name(const struct puzzle *puzzle, const struct reading *reading,
                                const char *place)
{
	const char *name = reading->name->text;
	const char *text = catalog_unknown(puzzle->arena, puzzle->catalog, reading->name);
	const size_t first_line = strcspn(text, "\n");
	return (struct lack){ arena_slice(puzzle->arena, text, first_line), text + first_line,
		              place ? arena_printf(puzzle->arena, "install %s, or correct %s", name,
		                                   place)
		                    : "packctl list" };
}

struct lack lack_of(const struct puzzle *puzzle, const struct clause *clause,
                    const struct term *term)
{
	struct arena *arena = puzzle->arena;
	const struct reading reading = term_read(puzzle->catalog, term);
	const struct goal *goal = clause_goal(puzzle, clause);
	const char *place = !goal        ? rule_place(arena, clause->owner->pack, clause->rule)
	                    : goal->line ? arena_printf(arena, "%s:%u", puzzle->file, goal->line)
	                                 : NULL;
	const struct pack *invalid = reading_invalid_copy(&reading);
	if (invalid)
		return (struct lack){ arena_printf(arena, "%s is invalid", invalid->id.text),
			              arena_printf(arena, "\n  %s",
			                           problem_text(arena, invalid->site.path,
			                                        invalid->invalid)),
			              arena_printf(arena, "mend %s",
			                           origin_text(arena, invalid->site.path,
			                                       invalid->invalid->origin)) };
	if (reading.packs.count)
		return (struct lack){
			arena_printf(arena, "no version of %s fits %s", reading.name->text,
			             clause->group->spec->count == 1 ? clause->text
			                                             : "the bounds given"),
			arena_printf(arena, "\n  available: %s", reading_versions(arena, &reading)),
			arena_printf(arena, "install a version of %s that fits, or %s %s",
			             reading.name->text, place ? "change" : "ask for",
			             place ? place : "one that is there")
		};
	const struct roster *base = &puzzle->homes[HOME_BASE];
	const uint32_t missing = roster_find(base, reading.name);
	if (missing == MAP_NONE)
		return lack_of_name(puzzle, &reading, place);
	const struct member *member = &base->state->members.at[missing];
	return (struct lack){ missing_text(arena, puzzle->catalog, member), "",
		              arena_printf(arena, "put it back, or packctl unload %s --cascade",
		                           shell_word(arena, member->id.text)) };
}
