/* packctl-fetch: the one program that reaches the network. It reads requests from packd on standard
 * input, runs them side by side, and answers each. packd checks whatever it fetches.
 *
 * A request is the fields of enum field, each ending in a NUL. An answer is a line, "NUMBER WORD
 * DETAIL". The word "moved" tells of progress, and any other is the outcome. */
#include "cli/fetch/transfer.h"
#include "libpack/common/io.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLOT_COUNT = 16, TICK_MS = 25 };
enum field {
	FIELD_NUMBER,
	FIELD_VERB,
	FIELD_URL,
	FIELD_PATH,
	FIELD_OFFSET,
	FIELD_SIZE,
	FIELD_CONDITION,
	FIELD_COUNT
};

struct slot {
	struct transfer *transfer; /* NULL if it is free */
	uint64_t number;
};

struct fetcher {
	CURLM *multi;
	struct buffer input, output;
	size_t taken; /* of the input */
	struct slot slots[SLOT_COUNT];
	bool failed;
};

/* Fills a free slot, if a whole request is waiting. */
static void take_request(struct fetcher *fetcher, struct slot *slot)
{
	static const char *const verbs[] = { "get", "resume", "range", "put" };
	const char *fields[FIELD_COUNT];
	size_t at = fetcher->taken, verb = 0;
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		if (at >= fetcher->input.length)
			return;
		fields[i] = fetcher->input.data + at;
		at += strlen(fields[i]) + 1;
	}
	if (at > fetcher->input.length)
		return;
	fetcher->taken = at;
	while (verb < COUNT_OF(verbs) && strcmp(verbs[verb], fields[FIELD_VERB]) != 0)
		verb++;
	slot->number = strtoull(fields[FIELD_NUMBER], NULL, 10);
	slot->transfer = verb < COUNT_OF(verbs) ? malloc(sizeof *slot->transfer) : NULL;
	if (slot->transfer)
		*slot->transfer =
			(struct transfer){ .verb = (enum verb)verb,
			                   .url = strdup(fields[FIELD_URL]),
			                   .path = strdup(fields[FIELD_PATH]),
			                   .condition = strdup(fields[FIELD_CONDITION]),
			                   .offset = strtoull(fields[FIELD_OFFSET], NULL, 10),
			                   .size = strtoull(fields[FIELD_SIZE], NULL, 10),
			                   .fd = -1 };
	fetcher->failed |= !slot->transfer || !slot->transfer->url || !slot->transfer->path ||
	                   !slot->transfer->condition;
}

static void answer(struct fetcher *fetcher, const struct slot *slot, const char *outcome,
                   const char *detail)
{
	buffer_printf(&fetcher->output, "%" PRIu64 " %s %.*s\n", slot->number, outcome,
	              (int)strcspn(detail, "\r\n"), detail);
}

static void end_attempt(struct fetcher *fetcher, struct transfer *transfer, CURLcode result)
{
	fetcher->failed |= curl_multi_remove_handle(fetcher->multi, transfer->easy) != CURLM_OK;
	transfer_end(transfer, result);
}

/* Moves a slot on as far as it can go without waiting. */
static void tend(struct fetcher *fetcher, struct slot *slot)
{
	for (;;) {
		if (!slot->transfer)
			take_request(fetcher, slot);
		struct transfer *transfer = slot->transfer;
		if (!transfer || fetcher->failed)
			return;
		if (transfer->easy && transfer_has_stalled(transfer))
			end_attempt(fetcher, transfer, CURLE_OPERATION_TIMEDOUT);
		if (!transfer->easy && !transfer->outcome && transfer->start_at <= clock_ms()) {
			transfer_begin(transfer);
			fetcher->failed |=
				transfer->easy &&
				curl_multi_add_handle(fetcher->multi, transfer->easy) != CURLM_OK;
		}
		if (transfer->moved)
			buffer_printf(&fetcher->output, "%" PRIu64 " moved %" PRIu64 "\n",
			              slot->number, transfer->moved);
		transfer->moved = 0;
		if (!transfer->outcome)
			return;
		answer(fetcher, slot, transfer->outcome, transfer->detail);
		transfer_free(transfer);
		slot->transfer = NULL;
	}
}

static void advance(struct fetcher *fetcher)
{
	int count;
	fetcher->failed |= curl_multi_perform(fetcher->multi, &count) != CURLM_OK;
	for (const CURLMsg *message; (message = curl_multi_info_read(fetcher->multi, &count));) {
		char *transfer;
		if (message->msg == CURLMSG_DONE &&
		    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer) ==
		            CURLE_OK)
			end_attempt(fetcher, (void *)transfer, message->data.result);
	}
	for (size_t i = 0; i < SLOT_COUNT; i++)
		tend(fetcher, &fetcher->slots[i]);
}

/* False once packd has hung up, which also cancels what is under way. */
static bool exchange(struct fetcher *fetcher)
{
	struct buffer *input = &fetcher->input, *output = &fetcher->output;
	if (output->length && !write_all(STDOUT_FILENO, output->data, output->length))
		return false;
	buffer_truncate(output, 0);
	struct curl_waitfd waited = { STDIN_FILENO, CURL_WAIT_POLLIN, 0 };
	fetcher->failed |= curl_multi_poll(fetcher->multi, &waited, 1, TICK_MS, NULL) != CURLM_OK;
	/* libcurl does not pass a hang-up on. */
	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) <= 0)
		return true;
	char block[1 << 16];
	const ssize_t size = read(STDIN_FILENO, block, sizeof block);
	if (size > 0)
		buffer_add(input, block, (size_t)size);
	return size > 0 || (size < 0 && errno == EINTR);
}

int main(int count, char **words)
{
	(void)words;
	if (count > 1 || isatty(STDIN_FILENO)) {
		fputs("packctl-fetch is run by packctl; see packctl(1)\n", stderr);
		return PACK_ERROR_USAGE;
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	struct fetcher fetcher = { 0 };
	fetcher.failed = curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
	                 !(fetcher.multi = curl_multi_init());
	while (!fetcher.failed && exchange(&fetcher)) {
		advance(&fetcher);
		fetcher.failed |= fetcher.input.failed || fetcher.output.failed;
	}
	for (size_t i = 0; i < SLOT_COUNT; i++)
		if (fetcher.slots[i].transfer)
			transfer_free(fetcher.slots[i].transfer);
	curl_multi_cleanup(fetcher.multi);
	buffer_free(&fetcher.input);
	buffer_free(&fetcher.output);
	/* packctl waits for this, and the destructors of libcurl's libraries take milliseconds. */
	_exit(fetcher.failed ? PACK_ERROR_IO : 0);
}
