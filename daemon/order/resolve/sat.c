/* libsolv never sees a version or an alias. A node is a solvable named for its family, which gives
 * one copy of an id at a time, and a group is a name that exactly its options provide. */
#include "daemon/order/resolve/sat.h"

#include <solv/pool.h>
#include <solv/repo.h>
#include <solv/solver.h>
#include <stdio.h>

/* A group has a name for demands, and one for the bans of each node_company(). */
enum { COMPANIES = 1 << HOME_COUNT, GROUP_NAMES = 1 + COMPANIES };

struct sat {
	struct puzzle *puzzle;
	Pool *pool;
	Solver *solver;
	Queue jobs, rules;
	Id first_node;
	Id *group_names;
};

static void destroy(void *resource)
{
	struct sat *sat = resource;
	if (sat->solver)
		solver_free(sat->solver);
	queue_free(&sat->jobs);
	queue_free(&sat->rules);
	pool_free(sat->pool);
}

static Id numbered_name(struct sat *sat, char kind, size_t number)
{
	char text[32];
	snprintf(text, sizeof text, "%c%zu", kind, number);
	return pool_str2id(sat->pool, text, 1);
}

static Id *name_slot(const struct sat *sat, const struct clause *clause)
{
	const unsigned use = clause->kind == RULE_CONFLICTS ? 1 + node_company(clause->owner) : 0;
	return &sat->group_names[clause->group->number * GROUP_NAMES + use];
}

static bool binds(const struct clause *clause)
{
	return clause->group && (clause->kind == RULE_REQUIRES || clause->kind == RULE_CONFLICTS);
}

static Solvable *solvable_of(const struct sat *sat, const struct node *node)
{
	return pool_id2solvable(sat->pool, sat->first_node + (Id)node->number);
}

static void add_rules(struct sat *sat, Repo *repo, const struct node *node)
{
	Solvable *solvable = solvable_of(sat, node);
	solvable->name = numbered_name(sat, 'f', node->family->first->number);
	solvable->evr = numbered_name(sat, '1', node->number);
	solvable->arch = ARCH_NOARCH;
	LIST_EACH (clause, &node->clauses) {
		Id *name = binds(clause) ? name_slot(sat, clause) : NULL;
		if (name && !*name)
			*name = numbered_name(sat, 'g', (size_t)(name - sat->group_names));
		if (name && clause->kind == RULE_REQUIRES)
		solvable->requires = repo_addid(repo, solvable->requires, *name);
	}
	LIST_EACH (clause, &node->clauses)
		if (clause->kind == RULE_CONFLICTS)
			solvable->conflicts =
				repo_addid(repo, solvable->conflicts, *name_slot(sat, clause));
}

static void add_provides(struct sat *sat, Repo *repo, const struct node *node)
{
	Solvable *solvable = solvable_of(sat, node);
	solvable->provides = repo_addid(repo, 0, solvable->name);
	LIST_EACH (membership, &node->memberships) {
		const Id *names = &sat->group_names[membership->group->number * GROUP_NAMES];
		for (unsigned use = 0; use < GROUP_NAMES; use++)
			if (names[use] && !(use && (use - 1) & node_company(node)))
				solvable->provides =
					repo_addid(repo, solvable->provides, names[use]);
	}
}

struct sat *sat_create(struct puzzle *puzzle)
{
	struct sat *sat = NEW(puzzle->arena, struct sat);
	sat->puzzle = puzzle;
	sat->group_names = NEW_ARRAY(puzzle->arena, Id, puzzle->groups.count * GROUP_NAMES);
	sat->pool = pool_create();
	queue_init(&sat->jobs);
	queue_init(&sat->rules);
	arena_defer(puzzle->arena, destroy, sat);
	pool_setdisttype(sat->pool, DISTTYPE_RPM);
	pool_set_flag(sat->pool, POOL_FLAG_FORBIDSELFCONFLICTS, 0);
	Repo *repo = repo_create(sat->pool, "packs");
	sat->first_node = repo_add_solvable_block(repo, (int)puzzle->nodes.count);
	LIST_EACH (node, &puzzle->nodes)
		add_rules(sat, repo, *node);
	LIST_EACH (node, &puzzle->nodes)
		add_provides(sat, repo, *node);
	pool_createwhatprovides(sat->pool);
	return sat;
}

static void add_job(struct sat *sat, const struct node *node, enum truth truth)
{
	queue_push2(&sat->jobs, SOLVER_SOLVABLE | (truth == IN ? SOLVER_INSTALL : SOLVER_ERASE),
	            sat->first_node + (Id)node->number);
}

static struct node *node_of(const struct sat *sat, Id solvable)
{
	return sat->puzzle->nodes.at[solvable - sat->first_node];
}

static struct clause *clause_of(const struct sat *sat, Id solvable, Id name)
{
	LIST_EACH (clause, &node_of(sat, solvable)->clauses)
		if (binds(clause) && *name_slot(sat, clause) == name)
			return clause;
	return NULL;
}

static struct fact fact_of(const struct sat *sat, Id rule)
{
	Id source, target, name;
	switch (solver_ruleinfo(sat->solver, rule, &source, &target, &name)) {
	case SOLVER_RULE_JOB:
		return (struct fact){ .node = node_of(sat, name) };
	case SOLVER_RULE_PKG_REQUIRES:
	case SOLVER_RULE_PKG_NOTHING_PROVIDES_DEP:
		return (struct fact){ .clause = clause_of(sat, source, name) };
	case SOLVER_RULE_PKG_CONFLICTS:
		return (struct fact){ clause_of(sat, source, name), node_of(sat, source),
			              node_of(sat, target) };
	case SOLVER_RULE_PKG_SAME_NAME:
		return (struct fact){ NULL, node_of(sat, source), node_of(sat, target) };
	default:
		return (struct fact){ 0 };
	}
}

bool sat_solve(struct sat *sat, const struct assumption *assumptions, size_t count,
               fact_list *proof)
{
	queue_empty(&sat->jobs);
	add_job(sat, sat->puzzle->root, IN);
	LIST_EACH (node, &sat->puzzle->nodes)
		if ((*node)->fixed || (*node)->cycle)
			add_job(sat, *node, (*node)->fixed ? IN : OUT);
	for (size_t i = 0; i < count; i++)
		add_job(sat, assumptions[i].node, IN);
	if (sat->solver)
		solver_free(sat->solver);
	sat->solver = solver_create(sat->pool);
	solver_set_flag(sat->solver, SOLVER_FLAG_IGNORE_RECOMMENDED, 1);
	if (solver_solve(sat->solver, &sat->jobs) == 0)
		return true;
	if (!proof)
		return false;
	solver_findallproblemrules(sat->solver, 1, &sat->rules);
	for (int i = 0; i < sat->rules.count; i++) {
		const struct fact fact = fact_of(sat, sat->rules.elements[i]);
		if (fact.clause || fact.node)
			LIST_ADD(sat->puzzle->arena, proof, fact);
	}
	return false;
}
