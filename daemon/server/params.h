/* Checking a request's params against its method's. request.h has the functions that read them. */
#ifndef SERVER_PARAMS_H
#define SERVER_PARAMS_H

#include "daemon/server/request.h"

/* Fills request->params from an object or an array, which may be NULL. */
bool params_bind(struct request *request, const cJSON *params);

#endif
