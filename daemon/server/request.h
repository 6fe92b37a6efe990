/* A method's side of a call. Methods never touch a socket. See packd-protocol(7). */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "daemon/order/state/snapshot.h"
#include "libpack/common/json.h"
#include "libpack/common/workspace.h"

struct request {
	struct arena *arena;  /* freed after the reply */
	struct report report; /* a failure, and notices, which go out with the result or error */
	const struct snapshot
		*snapshot; /* has every disk change made before the request was sent */
	const struct workspace *workspace;
	struct buffer *result; /* inside an open JSON object: add its members */
	const struct method *method;
	const cJSON **params;  /* in the method's order; NULL where absent */
	struct change *change; /* on LANE_CHANGE only */
	bool committed;        /* it has made its change, so a reply cut short is no failure */
	struct call *call;     /* the server's own */
	/* A method on the loop that has succeeded so far may go on as this one, in that one's lane,
	 * with the same params and result. */
	const struct method *sequel;
};

/* Where a method runs. Off the loop it may use only its request. */
enum lane {
	LANE_LOOP,   /* at once, on the loop thread: for quick answers from memory */
	LANE_SOLVE,  /* on a worker that long jobs cannot occupy: for answers that take some thought
	              */
	LANE_JOB,    /* on a worker, beside other jobs */
	LANE_CHANGE, /* on a worker, one at a time, each seeing the outcome of the one before */
	LANE_VIEW,   /* on the worker that builds the view's images */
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

struct client_file {
	const char *name, *bytes;
	size_t size;
};

/* Of a PARAM_FILE that is given. */
bool param_file(struct request *request, const char *name, struct client_file *file);

#endif
