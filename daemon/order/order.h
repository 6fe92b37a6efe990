/* Catalog, loaded packs and a request in; a new order, or why there is none, out. Pure.
 * States that come in are bound to `catalog`. Results live in report->arena, and may borrow from
 * the inputs. Whatever solves stops when the report's progress callback says so. */
#ifndef ORDER_ORDER_H
#define ORDER_ORDER_H

#include "daemon/order/state/list_file.h"
#include "daemon/order/state/snapshot.h"

struct load_request {
	text_list specs;     /* or globs */
	struct want choices; /* its spec is not used */
	bool replace;
	const char *before, *after; /* at most one */
	bool only_enables;   /* no pack becomes wanted, and no recommendation is tried again */
	bool without_advice; /* it is only a trial, or its packs are not on disk yet */
	const char *verb;    /* for a refusal; NULL for "load" */
};

struct unload_request {
	text_list ids; /* or specs, or globs */
	bool all, cascade, keep_deps;
};

/* To disable or to enable. */
struct toggle_request {
	text_list ids; /* or specs, or globs */
	bool cascade;  /* also the packs that require them */
};

enum destination { MOVE_BEFORE, MOVE_AFTER, MOVE_FIRST, MOVE_LAST };

struct move_request {
	const char *id;
	enum destination to;
	const char *other; /* for MOVE_BEFORE and MOVE_AFTER */
};

struct upgrade_request {
	text_list ids; /* of loaded packs, which take their dependencies along; none means all */
	text_list skipped; /* the paths of copies not to switch to */
};

/* What a change starts from. */
struct situation {
	const struct catalog *catalog;
	const struct state *saved;
	const struct state *order; /* that, less the disabled packs, with the holds laid over it */
	hold_list holds;
};

static inline struct situation situation_of(const struct snapshot *snapshot)
{
	return (struct situation){ snapshot->catalog, &snapshot->saved, &snapshot->order,
		                   snapshot->holdings.holds };
}

/* With nothing loaded. */
static inline struct situation situation_fresh(const struct catalog *catalog)
{
	static const struct state nothing;
	return (struct situation){ .catalog = catalog, .saved = &nothing, .order = &nothing };
}

/* Each gives the next saved state. */
bool resolve_load(const struct situation *now, const struct load_request *request,
                  struct state *result, struct report *report);
bool resolve_unload(const struct situation *now, const struct unload_request *request,
                    struct state *result, struct report *report);
bool resolve_disable(const struct situation *now, const struct toggle_request *request,
                     struct state *result, struct report *report);
bool resolve_enable(const struct situation *now, const struct toggle_request *request,
                    struct state *result, struct report *report);
bool resolve_move(const struct situation *now, const struct move_request *request,
                  struct state *result, struct report *report);
bool resolve_upgrade(const struct situation *now, const struct upgrade_request *request,
                     struct state *result, struct report *report);

/* Lays `holds` over the enabled packs of `saved`, which keep their order, or fails and says which
 * hold cannot be kept. Packs held in `previous`, an earlier result that may be NULL, stay where
 * that is possible, also when they are missing. */
bool resolve_holds(const struct catalog *catalog, const struct state *saved, const hold_list *holds,
                   const struct state *previous, struct state *result, struct report *report);

/* The order that `specs` give from nothing. */
bool resolve_fresh(const struct catalog *catalog, const text_list *specs, struct state *result,
                   struct report *report);

/* The state that a list gives. Saved packs that still fit stay as they are, so that applying the
 * present order changes nothing. */
bool resolve_list(const struct situation *now, const struct list_file *list, struct state *result,
                  struct report *report);
/* The same for a lock, where `pinned` has the copy to load for each line. */
bool resolve_lock(const struct situation *now, const struct list_file *lock,
                  const pack_array *pinned, struct state *result, struct report *report);

/* What either has given, with the packs of `saved` that stay disabled. */
struct state state_after_apply(struct arena *arena, const struct state *applied,
                               const struct state *saved);

/* The text of a list that gives the enabled packs of `saved` from nothing, in their versions and
 * their order. NULL, with the report failed, if an edit has broken a rule so that none does. */
const char *order_as_list(const struct catalog *catalog, const struct state *saved,
                          struct report *report);

/* Parses a spec that came with a request; a fault is one of usage. */
bool spec_read(const struct catalog *catalog, const char *text, struct spec *spec,
               struct report *report);
/* The one pack that a person means by a spec: the loaded one, else the preferred. If only an
 * invalid copy has the name, gives that. NULL, with the report failed as not found, if none. */
const struct pack *resolve_one(const struct catalog *catalog, const struct state *order,
                               const char *text, struct report *report);

#endif
