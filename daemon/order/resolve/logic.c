#include "daemon/order/resolve/logic.h"

#include "daemon/order/resolve/sat.h"

static bool set(struct logic *logic, struct node *node, enum truth truth, struct reason reason)
{
	if (node->truth == truth)
		return true;
	if (node->truth != OPEN) {
		logic->contradicted = node;
		logic->contradiction = reason;
		return false;
	}
	node->truth = truth;
	node->reason = reason;
	node->level = (uint32_t)logic->assumptions.count;
	LIST_ADD(logic->puzzle->arena, &logic->trail, node);
	return true;
}

static bool examine(struct logic *logic, struct clause *demand)
{
	const struct group *group = demand->group;
	const struct reason reason = { .ground = GROUND_DEMAND, .clause = demand };
	if (group->open == 0)
		return set(logic, demand->owner, OUT, reason);
	return group->open > 1 || demand->owner->truth != IN ||
	       set(logic, logic->puzzle->nodes.at[group->open_sum], IN, reason);
}

static bool exclude(struct logic *logic, struct node *node, struct node *winner, struct clause *ban)
{
	if (ban && (node->family == winner->family || node_company(node) & node_company(winner)))
		return true;
	return set(logic, node, OUT,
	           (struct reason){ .ground = GROUND_CLASH, .clause = ban, .other = winner });
}

static bool follow_in(struct logic *logic, struct node *node)
{
	bool ok = true;
	for (struct node *copy = node->family->first; ok && copy; copy = copy->sibling)
		ok = copy == node || exclude(logic, copy, node, NULL);
	LIST_EACH (clause, &node->clauses) {
		if (clause->kind == RULE_REQUIRES && clause->group)
			ok = ok && examine(logic, clause);
		if (clause->kind == RULE_CONFLICTS)
			LIST_EACH (option, &clause->group->options)
				ok = ok && exclude(logic, option->node, node, clause);
	}
	LIST_EACH (membership, &node->memberships)
		LIST_EACH (ban, &membership->group->bans)
			ok = ok && exclude(logic, (*ban)->owner, node, *ban);
	return ok;
}

static bool follow_out(struct logic *logic, const struct node *node)
{
	bool ok = true;
	LIST_EACH (membership, &node->memberships) {
		struct group *group = membership->group;
		group->open--;
		group->open_sum -= node->number;
		if (group->open <= 1)
			LIST_EACH (demand, &group->demands)
				ok = ok && examine(logic, *demand);
	}
	return ok;
}

static bool propagate(struct logic *logic)
{
	while (logic->settled < logic->trail.count) {
		struct node *node = logic->trail.at[logic->settled++];
		if (!(node->truth == IN ? follow_in(logic, node) : follow_out(logic, node)))
			return false;
	}
	return true;
}

static void undo(struct logic *logic, size_t kept)
{
	while (logic->trail.count > kept) {
		struct node *node = logic->trail.at[--logic->trail.count];
		if (node->truth == OUT && logic->trail.count < logic->settled) {
			LIST_EACH (membership, &node->memberships) {
				membership->group->open++;
				membership->group->open_sum += node->number;
			}
		}
		node->truth = OPEN;
	}
	logic->settled = kept;
}

struct prover {
	struct puzzle *puzzle;
	fact_list *proof;
	node_list pending;
};

static struct prover start_proof(struct puzzle *puzzle)
{
	puzzle->stamp++;
	return (struct prover){ .puzzle = puzzle, .proof = NEW(puzzle->arena, fact_list) };
}

static void cite_node(struct prover *prover, struct node *node)
{
	if (node->stamp != prover->puzzle->stamp)
		LIST_ADD(prover->puzzle->arena, &prover->pending, node);
	node->stamp = prover->puzzle->stamp;
}

static void cite_options(struct prover *prover, struct clause *clause)
{
	LIST_ADD(prover->puzzle->arena, prover->proof, (struct fact){ .clause = clause });
	if (clause->group->stamp != prover->puzzle->stamp)
		LIST_EACH (option, &clause->group->options)
			cite_node(prover, option->node);
	clause->group->stamp = prover->puzzle->stamp;
}

static void cite_reason(struct prover *prover, struct node *node, const struct reason *reason)
{
	struct arena *arena = prover->puzzle->arena;
	switch (reason->ground) {
	case GROUND_ASSUMED:
		LIST_ADD(arena, prover->proof, (struct fact){ .node = node });
		break;
	case GROUND_DEMAND:
		cite_options(prover, reason->clause);
		cite_node(prover, reason->clause->owner);
		break;
	case GROUND_CLASH:
		LIST_ADD(arena, prover->proof,
		         (struct fact){ reason->clause, node, reason->other });
		cite_node(prover, reason->other);
		break;
	case GROUND_PROOF:
		LIST_EACH (fact, reason->proof) {
			if (fact->clause || fact->other)
				LIST_ADD(arena, prover->proof, *fact);
			else
				cite_node(prover, fact->node);
		}
		break;
	}
}

/* Nodes that got their value below `level` stay premises, so a proof costs no more than the
 * propagation that it records. */
static const fact_list *finish_proof(struct prover *prover, size_t level)
{
	static const struct reason premise = { .ground = GROUND_ASSUMED };
	for (size_t i = 0; i < prover->pending.count; i++) {
		struct node *node = prover->pending.at[i];
		cite_reason(prover, node, node->level < level ? &premise : &node->reason);
	}
	return prover->proof;
}

static const fact_list *prove_contradiction(struct logic *logic)
{
	struct prover prover = start_proof(logic->puzzle);
	cite_reason(&prover, logic->contradicted, &logic->contradiction);
	cite_node(&prover, logic->contradicted);
	return finish_proof(&prover, logic->assumptions.count);
}

const fact_list *logic_why_unmet(struct puzzle *puzzle, struct clause *clause)
{
	struct prover prover = start_proof(puzzle);
	cite_options(&prover, clause);
	return finish_proof(&prover, 0);
}

const fact_list *logic_restart(struct logic *logic)
{
	const struct puzzle *puzzle = logic->puzzle;
	const struct reason given = { .ground = GROUND_ASSUMED };
	undo(logic, 0);
	logic->assumptions.count = logic->verdicts_used = logic->attempts = 0;
	logic->stuck = false;
	LIST_EACH (each, &puzzle->groups) {
		struct group *group = *each;
		group->open = (uint32_t)group->options.count;
		group->open_sum = 0;
		LIST_EACH (option, &group->options)
			group->open_sum += option->node->number;
	}
	LIST_EACH (node, &puzzle->nodes)
		if ((*node)->fixed || (*node)->cycle)
			set(logic, *node, (*node)->fixed ? IN : OUT, given);
	bool ok = true;
	LIST_EACH (group, &puzzle->groups)
		LIST_EACH (demand, &(*group)->demands)
			ok = ok && ((*group)->open || examine(logic, *demand));
	/* The request comes last, so that a proof shows why each of its options is no use. */
	ok = ok && propagate(logic) && set(logic, puzzle->root, IN, given) && propagate(logic);
	return ok ? NULL : prove_contradiction(logic);
}

/* Returns NULL with the assumption made, or a proof against it. */
static const fact_list *try_out(struct logic *logic, struct assumption assumption)
{
	if (logic->verdicts_used < logic->verdicts.count &&
	    logic->verdicts.at[logic->verdicts_used].attempt == assumption.attempt)
		return logic->verdicts.at[logic->verdicts_used++].proof;
	const size_t before = logic->trail.count;
	LIST_ADD(logic->puzzle->arena, &logic->assumptions, assumption);
	set(logic, assumption.node, IN, (struct reason){ .ground = GROUND_ASSUMED });
	if (propagate(logic))
		return NULL;
	const fact_list *proof = prove_contradiction(logic);
	undo(logic, before);
	logic->assumptions.count--;
	return proof;
}

bool logic_assume(struct logic *logic, struct node *node)
{
	if (logic->stuck || node->truth != OPEN)
		return !logic->stuck && node->truth == IN;
	const fact_list *proof = try_out(logic, (struct assumption){ node, logic->attempts++ });
	if (!proof)
		return true;
	set(logic, node, OUT, (struct reason){ .ground = GROUND_PROOF, .proof = proof });
	logic->stuck = !propagate(logic);
	return false;
}

const fact_list *logic_recover(struct logic *logic)
{
	if (!logic->assumptions.count)
		return prove_contradiction(logic);
	if (!logic->sat)
		logic->sat = sat_create(logic->puzzle);
	/* The fewest assumptions that are unsolvable lie in [low, high]. The last assumption is
	 * nearly always the wrong one, so the search strides back from there. */
	size_t low = logic->solvable, high = logic->assumptions.count;
	for (size_t stride = 1; low < high; stride *= 2) {
		const size_t middle = (low + high) / 2;
		const size_t count = stride < high - middle ? high - stride : middle;
		if (sat_solve(logic->sat, logic->assumptions.at, count, NULL))
			low = count + 1;
		else
			high = count;
	}
	fact_list *proof = NEW(logic->puzzle->arena, fact_list);
	sat_solve(logic->sat, logic->assumptions.at, high, proof);
	if (high == 0)
		return proof;
	logic->solvable = high;
	LIST_ADD(logic->puzzle->arena, &logic->verdicts,
	         (struct verdict){ logic->assumptions.at[high - 1].attempt, proof });
	return NULL;
}
