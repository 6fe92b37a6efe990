#include "daemon/order/resolve/arrange.h"

struct mark {
	bool placed;
	uint32_t depth;   /* from 1, while it waits on the stack */
	uint32_t probe;   /* the latest that came here */
	uint32_t blocker; /* 1 + the outermost waiting member that it has to follow, or 0 */
	index_list put_off;
};

enum stage { STAGE_REQUIRED, STAGE_RECOMMENDED, STAGE_ORDERED, STAGE_PUT_OFF };

struct visit {
	uint32_t member, next;
	enum stage stage;
};

struct sequencer {
	struct arena *arena;
	const struct draft *draft;
	const struct edge_index *before;
	struct mark *marks;
	LIST(struct visit) stack, probe_stack;
	uint32_t probes;
	index_list sequence;
};

/* The outermost member on the stack that `member` is known to have to follow, plus 1; or 0. */
static uint32_t known_blocker(const struct sequencer *s, uint32_t member)
{
	const struct mark *mark = &s->marks[member];
	if (mark->depth)
		return member + 1;
	return !mark->placed && mark->blocker && s->marks[mark->blocker - 1].depth ? mark->blocker
	                                                                           : 0;
}

static void start_probe(struct sequencer *s, uint32_t member)
{
	s->marks[member].probe = s->probes;
	s->marks[member].blocker = 0;
	LIST_ADD(s->arena, &s->probe_stack,
	         (struct visit){ .member = member, .next = s->before->first[member] });
}

static uint32_t find_blocker(struct sequencer *s, uint32_t member)
{
	s->probes++;
	if (!known_blocker(s, member))
		start_probe(s, member);
	while (s->probe_stack.count) {
		struct visit *top = &s->probe_stack.at[s->probe_stack.count - 1];
		if (top->next == s->before->first[top->member + 1]) {
			s->probe_stack.count--;
			continue;
		}
		const uint32_t earlier = s->before->at[top->next]->earlier;
		const uint32_t blocker = known_blocker(s, earlier);
		if (!blocker && !s->marks[earlier].placed && s->marks[earlier].probe != s->probes) {
			start_probe(s, earlier);
			continue;
		}
		uint32_t *own = &s->marks[top->member].blocker;
		if (blocker && (!*own || s->marks[blocker - 1].depth < s->marks[*own - 1].depth))
			*own = blocker;
		top->next++;
	}
	return known_blocker(s, member);
}

static bool is_untouched(const struct sequencer *s, uint32_t member)
{
	return !s->marks[member].placed && !s->marks[member].depth;
}

static void start(struct sequencer *s, uint32_t member)
{
	if (!is_untouched(s, member))
		return;
	LIST_ADD(s->arena, &s->stack, (struct visit){ .member = member });
	s->marks[member].depth = (uint32_t)s->stack.count;
}

static void start_or_put_off(struct sequencer *s, uint32_t member)
{
	if (!is_untouched(s, member) || s->draft->placings[member].listed)
		return;
	const uint32_t blocker = find_blocker(s, member);
	if (blocker)
		LIST_ADD(s->arena, &s->marks[blocker - 1].put_off, member);
	else
		start(s, member);
}

/* Takes up the next thing of the visit's stage; false if there is none. */
static bool advance(struct sequencer *s, struct visit *visit)
{
	static const need_list none;
	const struct state *state = &s->draft->state;
	const need_list *needs = visit->member < state->members.count
	                                 ? &state->members.at[visit->member].needs
	                                 : &none;
	const index_list *put_off = &s->marks[visit->member].put_off;
	const uint32_t next = visit->next++;
	if (visit->stage == STAGE_PUT_OFF) {
		if (next < put_off->count)
			start_or_put_off(s, put_off->at[next]);
		return next < put_off->count;
	}
	if (visit->stage == STAGE_RECOMMENDED) {
		if (next < needs->count && needs->at[next].kind != RULE_REQUIRES)
			start_or_put_off(s, needs->at[next].member);
		return next < needs->count;
	}
	const uint32_t at = s->before->first[visit->member] + next;
	if (at == s->before->first[visit->member + 1])
		return false;
	if ((s->before->at[at]->kind == EDGE_NEED) == (visit->stage == STAGE_REQUIRED))
		start(s, s->before->at[at]->earlier);
	return true;
}

static void place(struct sequencer *s, uint32_t root)
{
	start(s, root);
	while (s->stack.count) {
		struct visit *visit = &s->stack.at[s->stack.count - 1];
		if (advance(s, visit))
			continue;
		if (visit->stage == STAGE_PUT_OFF) {
			s->stack.count--;
			continue;
		}
		visit->next = 0;
		if (++visit->stage == STAGE_PUT_OFF) {
			s->marks[visit->member].placed = true;
			s->marks[visit->member].depth = 0;
			LIST_ADD(s->arena, &s->sequence, visit->member);
		}
	}
}

index_list sequence_newcomers(const struct graph *graph, const struct draft *draft)
{
	struct sequencer s = { .arena = graph->arena,
		               .draft = draft,
		               .before = &graph->before,
		               .marks = NEW_ARRAY(graph->arena, struct mark, graph->count) };
	for (size_t i = 0; i < graph->packs; i++)
		s.marks[i].placed = draft->placings[i].absent || draft->placings[i].stays;
	LIST_EACH (root, &draft->roots)
		place(&s, *root);
	for (uint32_t i = 0; i < graph->count; i++)
		place(&s, i);
	return s.sequence;
}
