/* What packd and libpack agree on, beside JSON-RPC 2.0. See packd-protocol(7). */
#ifndef COMMON_PROTOCOL_H
#define COMMON_PROTOCOL_H

enum {
	PROTOCOL_VERSION = 1,
	REQUEST_LINE_LIMIT = 16 << 20,
	/* A client that starts packd hands it this descriptor as its first connection. */
	STARTER_FD = 3
};

enum rpc_code {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_NO_SUCH_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	/* To the client that started packd: another one has the workspace, so use that. */
	RPC_ALREADY_RUNNING = -32000
};

/* In the state folder. The lock's holder writes its socket's path into the lock. */
#define LOCK_FILE "lock"
#define FOLLOWERS_FILE "followers" /* each follower locks a byte of it */
#define LOG_FILE "log"
#define WORKSPACE_FILE "workspace"

#endif
