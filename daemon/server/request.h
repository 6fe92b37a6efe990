/* A method's side of a call. Methods never touch a socket. See packd-protocol(7). */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "daemon/engine/change.h"
#include "libpack/common/json.h"
#include "libpack/common/workspace.h"

struct request {
	struct arena *arena;  /* freed after the reply */
	struct report report; /* a failure, and notices, which go out with the result or error */
	/* Has every disk change made before the request was sent. NULL in LANE_AT_ONCE. */
	const struct snapshot *snapshot;
	const struct workspace *workspace;
	struct engine *engine; /* off the loop, only its indexer, and in LANE_VIEW its views */
	struct change *change; /* in LANE_CHANGE only */
	const struct method *method;
	const cJSON **params;  /* in the method's order; NULL where absent */
	struct buffer *result; /* inside an open JSON object: add its members */
	bool committed;        /* it has written to disk, so a reply cut short is no failure */
	bool omits_notices;    /* its result has those that every other reply gets */
	bool is_bisecting;     /* the snapshot has only a part of the saved order */
	bool gives_order;      /* so that it has to mention a bisect in progress */
	struct call *call;     /* the server's own */
	/* A method on the loop that has succeeded so far may go on as this one, in that one's lane,
	 * with the same params and result. */
	const struct method *sequel;
};

/* When and where a method runs. */
enum lane {
	/* On the loop, for answers that take no time: */
	LANE_AT_ONCE, /* without a snapshot */
	LANE_ORDER,   /* once the order is known; the catalog may still have deferred archives */
	LANE_LOOP,    /* once the catalog is whole, like all that follow */
	/* On workers: */
	LANE_QUERY,  /* for answers whose size is that of the catalog */
	LANE_SOLVE,  /* for orders that change nothing */
	LANE_JOB,    /* for reading or writing whole packs */
	LANE_CHANGE, /* one at a time, each on the outcome of the one before */
	LANE_VIEW,   /* one at a time, for the view's images */
	LANE_COUNT
};

enum param_type {
	PARAM_FLAG,  /* true or false */
	PARAM_TEXT,  /* a string */
	PARAM_TEXTS, /* an array of strings, or one string */
	PARAM_COUNT, /* a whole number, not negative */
	PARAM_FILE   /* a client's file: { "name", and "text" or "base64" } */
};

struct param {
	const char *name;
	enum param_type type;
	bool required;
};

struct method {
	const char *name;
	enum lane lane;
	/* Ends with { 0 }; NULL if there are none. The server checks names and types. Params by
	 * position fill these in order, and a PARAM_TEXTS takes all that remain. */
	const struct param *params;
	/* Returns false with the report failed; what it has put into the result is then dropped. */
	bool (*run)(struct request *request);
};

/* A param of the method. One that is absent gives false, NULL, an empty list or `fallback`. */
bool param_given(const struct request *request, const char *name);
bool param_flag(const struct request *request, const char *name);
const char *param_text(const struct request *request, const char *name);
text_list param_texts(const struct request *request, const char *name);
uint64_t param_count(const struct request *request, const char *name, uint64_t fallback);

/* The list or lock in a PARAM_FILE that is given. */
bool param_list(struct request *request, const char *name, struct list_file *list);

#endif
